package dev.millrace.broker.internal.session;

/** What a client has said about itself. Each is empty until it is set. */
public final class ClientLabels {
  public String name = "";
  public String libraryName = "";
  public String libraryVersion = "";

  long length() {
    return (long) name.length() + libraryName.length() + libraryVersion.length();
  }
}
