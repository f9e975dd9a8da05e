package dev.millrace.broker.internal.session;

/**
 * What a transport knows of its client.
 *
 * @param address the far end, as {@code host:port}
 * @param inputBytes received and not yet run
 * @param outputBytes written and not yet sent
 */
public record ClientDetails(
    String address, String localAddress, long inputBytes, long outputBytes) {
  public static final ClientDetails IN_PROCESS =
      new ClientDetails("in-process:0", "in-process:0", 0, 0);

  public boolean isInProcess() {
    return address.equals(IN_PROCESS.address);
  }

  /** Then the address is the socket's absolute path. */
  public boolean isUnixSocket() {
    return address.startsWith("/");
  }

  /** Whether the client is in this process, or came through loopback or a Unix socket. */
  public boolean isLocal() {
    return isInProcess()
        || isUnixSocket()
        || address.startsWith("127.")
        || address.startsWith("[::1]");
  }
}
