# Hosting, deployment and hosted databases.
vercel:
  description: Vercel
  source: the default URLs in the vercel package
  hosts: [api.vercel.com, vercel.com]
netlify:
  description: Netlify
  source: https://github.com/netlify/cli
  hosts: [api.netlify.com, socketeer.services.netlify.com]
heroku:
  description: Heroku
  source: https://github.com/heroku/heroku-cli-command
  hosts: ['**.heroku.com']
fly:
  description: Fly.io, with its registry and builders
  source: https://github.com/superfly/flyctl
  hosts: ['**.fly.io', api.machines.dev]
firebase:
  description: Firebase
  source: api.ts in https://github.com/firebase/firebase-tools
  hosts: ['**.googleapis.com', '*.firebaseio.com', auth.firebase.tools]
railway:
  description: Railway
  source: https://github.com/railwayapp/cli
  hosts: ['**.railway.com']
render:
  description: Render
  source: https://github.com/render-oss/cli
  hosts: [api.render.com]
supabase:
  description: Supabase's API and its projects
  source: https://github.com/supabase/cli
  hosts: ['**.supabase.com', '*.supabase.co']
convex:
  description: Convex's API and its deployments
  source: the default URLs in the convex package
  hosts: ['**.convex.dev', '*.convex.cloud']
neon:
  description: Neon's API
  source: https://github.com/neondatabase/neonctl
  hosts: [console.neon.tech, oauth2.neon.tech]
planetscale:
  description: PlanetScale
  source: https://github.com/planetscale/cli
  hosts: [api.planetscale.com, auth.planetscale.com, '*.connect.psdb.cloud']
turso:
  description: Turso's API and its databases
  source: https://github.com/tursodatabase/turso-cli
  hosts: [api.turso.tech, '*.turso.io']
expo:
  description: Expo Application Services, which upload to Google's storage
  source: https://github.com/expo/eas-cli
  hosts: [api.expo.dev, u.expo.dev, storage.googleapis.com]
surge:
  description: Surge
  source: https://github.com/sintaxi/surge
  hosts: [surge.surge.sh]
modal:
  description: Modal
  source: https://github.com/modal-labs/modal-client
  hosts: ['**.modal.com', api.modal2.com]
sanity:
  description: Sanity
  source: the default URLs in @sanity/cli
  hosts: ['**.sanity.io']
trigger:
  description: Trigger.dev
  source: the default URLs in the trigger.dev package
  hosts: [api.trigger.dev, cloud.trigger.dev]
