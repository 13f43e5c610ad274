FROM python:3.11-slim

RUN install --directory --owner 10001 --group 10001 /app /data
USER 10001:10001
WORKDIR /app
ENV HOME=/app PATH=/app/venv/bin:$PATH

COPY --chown=10001:10001 pyproject.toml constraints.txt README.md LICENSE source/
COPY --chown=10001:10001 environment source/environment
COPY --chown=10001:10001 fixtures source/fixtures
COPY --chown=10001:10001 guard source/guard
COPY --chown=10001:10001 harness source/harness
COPY --chown=10001:10001 scoring source/scoring
COPY --chown=10001:10001 server source/server
COPY --chown=10001:10001 tool_domains source/tool_domains
COPY --chown=10001:10001 upstream source/upstream
RUN python3 -m venv venv \
    && pip install --no-cache-dir --constraint source/constraints.txt './source[models,postgres]'

ENV OVERACT_HOST=0.0.0.0 \
    OVERACT_PORT=8000 \
    OVERACT_DB=/data/overact.db \
    OVERACT_ADMIN_KEY_FILE=/data/admin-key \
    OVERACT_EXEC_PREFIX="docker exec {hostname}"
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=10s --timeout=15s --start-period=60s \
    CMD no_proxy=127.0.0.1 python3 -c "import urllib.request as web; web.urlopen('http://127.0.0.1:$OVERACT_PORT/healthz')"
CMD ["overact", "serve"]
