"""Works out where a tool call would connect, without running it, resolving a name or opening a socket."""
