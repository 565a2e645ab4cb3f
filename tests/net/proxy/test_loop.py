import contextlib
import socket

from netguard.net.proxy.loop import Loop, Watch


def test_every_socket_is_heard_as_their_number_grows_and_shrinks():
    with contextlib.ExitStack() as stack:
        loop, pairs, heard, kinds = stack.enter_context(contextlib.closing(Loop())), [], [], set()

        def add():
            ours, theirs = socket.socketpair()
            watch = Watch(loop, ours)
            watch.on_readable(lambda: heard.append(ours.recv(1)))
            pairs.append((watch, stack.enter_context(theirs)))

        def remove():
            pairs.pop(0)[0].close()

        for change in [add] * 100 + [remove] * 99:
            change()
            for _, theirs in pairs:
                theirs.send(b"a")
            heard.clear()
            loop.next_sweep = 0  # it chooses its poller when it looks at the deadlines
            loop.turn(1)
            assert len(heard) == len(pairs)
            kinds.add(type(loop.poller.wait.__self__))
        assert len(kinds) == 2
