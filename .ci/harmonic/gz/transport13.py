"""The little of gz-transport's Python module that we use, bound to the real library."""

import ctypes
import sys
from ctypes import CFUNCTYPE, Structure, byref, c_bool, c_char_p, c_size_t, c_void_p

library = ctypes.CDLL(f"{sys.prefix}/lib/libgz-transport13.so")
library.gzTransportNodeCreate.restype = c_void_p
# The C interface has no services, so this is the C++ Node::RequestRaw.
request_raw = library[
    "_ZN2gz9transport3v134Node10RequestRawERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
    "SA_SA_SA_jRS8_Rb"
]
request_raw.restype = c_bool
Callback = CFUNCTYPE(None, c_void_p, c_size_t, c_char_p, c_void_p)


class String(Structure):
    """libstdc++'s std::string."""

    _fields_ = (("data", c_char_p), ("size", c_size_t), ("capacity", c_size_t * 2))


def string(data):
    return byref(String(data, len(data), (len(data), 0)))


class Node:
    def __init__(self):
        self._handle = c_void_p(library.gzTransportNodeCreate(None))
        self._callbacks = []

    def subscribe(self, kind, topic, callback):
        def parse(data, size, *_):
            callback(kind.FromString(ctypes.string_at(data, size)))

        self._callbacks.append(Callback(parse))
        status = library.gzTransportSubscribe(
            self._handle, topic.encode(), self._callbacks[-1], None
        )
        return status == 0

    def request_raw(self, service, request, request_type, response_type, timeout_ms):
        node = c_void_p.from_address(self._handle.value)  # the handle's first member
        words = service.encode(), request, request_type.encode(), response_type.encode()
        response, done = string(bytes(64)), c_bool()  # with room, so C++ will not free it
        return request_raw(node, *map(string, words), timeout_ms, response, byref(done)) and done
