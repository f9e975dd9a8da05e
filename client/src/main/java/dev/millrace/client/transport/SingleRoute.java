package dev.millrace.client.transport;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The way to one broker. */
final class SingleRoute implements Route {
  private final Dialer dialer;
  private final ClientLoop loop;
  private final Address address;
  private final Set<Resender> senders = ConcurrentHashMap.newKeySet();
  private final Resender shared;
  private volatile boolean closed;

  SingleRoute(Dialer dialer, ClientLoop loop, Connection first) {
    this.dialer = dialer;
    this.loop = loop;
    address = first.address;
    shared = open(first);
  }

  @Override
  public void send(Call call) {
    shared.send(call);
  }

  @Override
  public Sender openLine() {
    return open(null);
  }

  @Override
  public List<Response> callEachShard(Request request) {
    Call call = new Call(request, dialer.url.timeout, Duration.ZERO);
    send(call);
    return List.of(MillraceException.await(call.outcome));
  }

  @Override
  public void tick() {
    senders.removeIf(Resender::isClosed);
    senders.forEach(Resender::tick);
  }

  @Override
  public void close() {
    closed = true;
    senders.forEach(Resender::close);
  }

  private Resender open(@Nullable Connection first) {
    Resender sender = new Resender(dialer, loop, address, first);
    senders.add(sender);
    if (closed) {
      sender.close();
    }
    return sender;
  }
}
