# The crowd server. docs/operation.md shows how to run it.
FROM python:3.12-slim

COPY . /src
RUN pip install --no-cache-dir "/src/annotation_server[postgres]"
RUN useradd --uid 10001 --create-home konkyo \
    && install -d -o konkyo /data

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["konkyo", "serve", "--host", "0.0.0.0", "--port", "8000"]
