# Serves one bundle's predictions. See "In a container" in docs/serving.md.
FROM python:3.11-slim

WORKDIR /app
COPY requirements/serving.txt requirements/
RUN pip install --no-cache-dir -r requirements/serving.txt
COPY pyproject.toml README.md LICENSE train.py ./
COPY conf conf
COPY src src
RUN pip install --no-cache-dir --no-deps .

# Kernels are compiled for any x86-64 or ARM processor, since the image may run on another than the one that built it.
ENV NUMBA_CACHE_DIR=/app/kernels NUMBA_CPU_NAME=generic
RUN echochess warm-up && chown -R nobody kernels

USER nobody
EXPOSE 8000
CMD ["echochess", "serve", "--predict-only", "--bundle", "/bundle.zip", "--host", "0.0.0.0"]
