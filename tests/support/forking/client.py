"""Stands in for one forked process. It uses the C modules, since `socket` and `signal` double its time."""

import _signal
import _socket
import marshal
import posix
import sys

PASSED_ON = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM)

_signal.pthread_sigmask(_signal.SIG_BLOCK, PASSED_ON)
server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
umask = posix.umask(0)
request = marshal.dumps((sys.argv[2:], posix.environ, posix.getcwd(), umask))
streams = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in range(3))
server.sendmsg([len(request).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(request)

for each in PASSED_ON:
    _signal.signal(each, lambda received, _frame: server.send(bytes([received])))
_signal.pthread_sigmask(_signal.SIG_UNBLOCK, PASSED_ON)
code = int(server.recv(16))
if code < 0:
    if -code != _signal.SIGKILL:
        _signal.signal(-code, _signal.SIG_DFL)
    posix.kill(posix.getpid(), -code)
posix._exit(code)
