# shellcheck shell=bash
# Real CUDA jobs. COMPILOG_GPU_PYTHON names a Python with PyTorch, transformers and JAX for the GPU.
in_ci=no

suite_install() {
    :
}

suite_run() {
    local records status=0
    if [ -z "${COMPILOG_GPU_PYTHON:-}" ]; then
        say "Skipped: COMPILOG_GPU_PYTHON is not set"
        return
    fi
    records=$(mktemp -d)
    PATH=$build/bin:$(dirname "$COMPILOG_GPU_PYTHON"):$PATH python tests/gpu/record.py "$records" &&
        COMPILOG_GPU_RECORDS=$records TORCH_PYTHON=$COMPILOG_GPU_PYTHON \
            pytest_suite tests/gpu tests/scenario/test_gpu.py || status=1
    rm -rf "$records"
    return $status
}
