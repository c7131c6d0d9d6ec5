"""An ONNX Runtime session on a given number of threads."""

import onnxruntime


def session(graph, threads, entries=None):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    for key, value in (entries or {}).items():
        options.add_session_config_entry(key, value)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
