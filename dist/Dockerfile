# Build it in the unpacked archive: docker build --tag millrace .
FROM eclipse-temurin:21-jre

RUN useradd --system --uid 10001 --no-create-home millrace \
 && install --directory --owner millrace --mode 700 /data
COPY . /opt/millrace/
ENV PATH=/opt/millrace/bin:$PATH
# The server's user cannot write here, so the class archives are made now.
RUN for program in server cluster jobs; do MILLRACE_CLASS_ARCHIVE=make millrace-$program --help >/dev/null; done

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 6379 8080
HEALTHCHECK --start-period=5m CMD ["bash", "/opt/millrace/deploy/healthcheck.sh"]
ENTRYPOINT ["/opt/millrace/bin/millrace-server", "/opt/millrace/deploy/container.conf"]
