# The crowd server. docs/operation.md shows how to run it.
FROM python:3.12-slim

COPY . /src
# The server runs no model, so the libraries for that, several gigabytes, stay out.
RUN python -c "import tomllib; p = tomllib.load(open('/src/pyproject.toml', 'rb'))['project']; \
print(*p['dependencies'], *p['optional-dependencies']['postgres'], sep='\n')" \
    | grep -Ev '^(torch|transformers|onnx)' > /src/server.txt \
    && pip install --no-cache-dir -r /src/server.txt \
    && pip install --no-cache-dir --no-deps /src
RUN useradd --uid 10001 --create-home konkyo \
    && install -d -o konkyo /data

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["konkyo", "serve", "--host", "0.0.0.0", "--port", "8000"]
