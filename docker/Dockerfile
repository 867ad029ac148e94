# From the repository's root: docker build -t rvjdk -f docker/Dockerfile .
ARG BASE=debian:trixie-slim

FROM ${BASE} AS runtime
ARG PIP_INDEX_URL
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bzip2 ca-certificates debian-archive-keyring git less make nano openssh-client passwd \
        python3 python3-venv tini xz-utils \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.lock /tmp/
RUN python3 -m venv /opt/rvjdk/venv \
    && sed '/^# For development/,$d' /tmp/requirements.lock >/tmp/runtime.lock \
    && /opt/rvjdk/venv/bin/pip install --no-cache-dir --requirement /tmp/runtime.lock \
    && rm /tmp/*.lock
ENV PATH=/opt/rvjdk/venv/bin:$PATH RVJDK_CACHE=/opt/rvjdk/cache LANG=C.UTF-8

# Only the modules that fetch are copied, so that no other change to the source repeats this download.
FROM runtime AS tools
ARG RVJDK_DEBIAN_MIRROR
ARG RELEASE=26
COPY harness/rvjdk/base /tmp/fetch/rvjdk/base
COPY harness/rvjdk/tools/debian /tmp/fetch/rvjdk/tools/debian
COPY docker/open-cache /usr/local/lib/rvjdk/
RUN PYTHONPATH=/tmp/fetch python -m rvjdk.tools.debian \
        qemu jdk:$RELEASE jdk-source:$RELEASE sysroot host-jdk jtreg cross-gcc gdb qemu-system kernel guest-tools \
        patch cross-gxx build-tools build-libraries \
    && rm -r /tmp/fetch && /usr/local/lib/rvjdk/open-cache

FROM runtime AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-build-isolation --no-deps --wheel-dir /wheel /source

FROM tools
COPY --from=wheel /wheel /tmp/wheel
COPY docker/entrypoint docker/put_tools_on_path.py /usr/local/lib/rvjdk/
RUN pip install --no-cache-dir --no-index --no-deps /tmp/wheel/*.whl && rm -r /tmp/wheel \
    && rvjdk doctor --fetch && python /usr/local/lib/rvjdk/put_tools_on_path.py /usr/local/bin \
    && /usr/local/lib/rvjdk/open-cache \
    && rvjdk completion bash >>/etc/bash.bashrc && ln -s /opt/rvjdk/venv/bin/rvjdk /usr/local/bin/ \
    && useradd --create-home --uid 1000 --shell /bin/bash rvjdk && install -d -o rvjdk -g rvjdk /work
WORKDIR /work
ENTRYPOINT ["/usr/local/lib/rvjdk/entrypoint"]
CMD ["bash"]
