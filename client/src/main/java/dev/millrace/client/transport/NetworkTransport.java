package dev.millrace.client.transport;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Reaches a broker, or a cluster by any of its nodes, through Lettuce. A lost connection is made
 * anew, and its unanswered commands are sent again until they time out.
 */
public final class NetworkTransport implements Transport {
  private final Dialer dialer;
  private final Transport way;

  /**
   * Connects to {@code redis://[user:password@]host[:port][/database][?timeout=60s]}, or to {@code
   * rediss://} for TLS.
   *
   * @throws MillraceException if the broker cannot be reached, or refuses the credentials
   */
  public NetworkTransport(String url) {
    dialer = new Dialer(url);
    try {
      way = choose(dialer);
    } catch (RuntimeException e) {
      dialer.close();
      throw e;
    }
  }

  private static Transport choose(Dialer dialer) {
    Transport first = new SingleTransport(dialer);
    // Every user may say HELLO.
    if (dialer.uri.getSocket() != null
        || !first.call(new Request("HELLO")).field("mode").text().equals("cluster")) {
      return first;
    }
    try (first) {
      return new ClusterTransport(dialer, first.call(ClusterMap.QUESTION));
    }
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    return way.send(request);
  }

  @Override
  public List<Response> callEachShard(Request request) {
    return way.callEachShard(request);
  }

  @Override
  public Line openLine() {
    return way.openLine();
  }

  @Override
  public boolean resends() {
    return true;
  }

  @Override
  public void close() {
    try (dialer) {
      way.close();
    }
  }
}
