package dev.millrace.client.transport;

/** Where a broker listens. */
record Address(String host, int port) {
  /** Reads the {@code host:port} of a redirection from here. An empty host means this one. */
  Address resolve(String text) {
    int colon = text.lastIndexOf(':');
    return new Address(
        colon == 0 ? host : text.substring(0, colon), Integer.parseInt(text.substring(colon + 1)));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
