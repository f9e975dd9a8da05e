package dev.millrace.client.transport;

import java.util.concurrent.CompletableFuture;

/**
 * Passes commands on to an in-process transport, and lets a test hold up or fail those that block.
 */
public abstract class ForwardingTransport implements Transport {
  private final Transport inner;

  protected ForwardingTransport(Transport inner) {
    this.inner = inner;
  }

  /** Runs on the caller's thread, before each call on a line. */
  protected abstract void beforeBlockingCall(Request request);

  @Override
  public CompletableFuture<Response> send(Request request) {
    return inner.send(request);
  }

  @Override
  public Line openLine() {
    Line line = inner.openLine();
    return new Line() {
      @Override
      public Response call(Request request) {
        beforeBlockingCall(request);
        return line.call(request);
      }

      @Override
      public void close() {
        line.close();
      }
    };
  }

  @Override
  public boolean resends() {
    return false;
  }

  @Override
  public void close() {
    inner.close();
  }
}
