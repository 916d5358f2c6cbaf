# The hosted demo: docker build -t recsys-lab . && docker run -p 8501:8501 -v recsys:/data recsys-lab
FROM python:3.12-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt && useradd --create-home recsys && install -d -o recsys /data
COPY app.py .
COPY .streamlit/config.toml .streamlit/
COPY pages pages
COPY recsys recsys
USER recsys
ENV RECSYS_HOME=/data NUMBA_CACHE_DIR=/data/kernels
EXPOSE 8501
CMD ["streamlit", "run", "app.py", "--server.headless=true", "--server.address=0.0.0.0"]
