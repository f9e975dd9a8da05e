package dev.millrace.client.transport;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Calls a broker in this JVM. Closing it leaves the broker open. */
public final class InProcessTransport implements Transport {
  private final Broker broker;

  public InProcessTransport(Broker broker) {
    this.broker = broker;
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    return send(broker, request);
  }

  /** A caller that waits can force the broker's log itself, which is quicker. */
  @Override
  public Response call(Request request) {
    try {
      return convert(broker.call(request.command, request.arguments.toArray()));
    } catch (BrokerException e) {
      String line = String.valueOf(e.getMessage());
      throw line.startsWith("INTERRUPTED ")
          ? MillraceException.interrupted(e)
          : MillraceException.of(line, e);
    }
  }

  private static CompletableFuture<Response> send(Commands target, Request request) {
    return target
        .callAsync(request.command, request.arguments.toArray())
        .handle(
            (reply, failure) -> {
              if (failure != null) {
                throw MillraceException.of(String.valueOf(failure.getMessage()), failure);
              }
              return convert(reply);
            });
  }

  @Override
  public Line openLine() {
    BrokerConnection connection = broker.connect();
    return new Line() {
      @Override
      public Response call(Request request) {
        return MillraceException.await(send(connection, request));
      }

      @Override
      public void close() {
        connection.close();
      }
    };
  }

  @Override
  public boolean resends() {
    return false;
  }

  @Override
  public void close() {}

  private static Response convert(Reply reply) {
    if (reply instanceof Reply.Bulk bulk) {
      return Response.of(bulk.bytes());
    } else if (reply instanceof Reply.Whole whole) {
      return Response.of(whole.value());
    } else if (reply instanceof Reply.Array array) {
      return convert(array.elements());
    } else if (reply instanceof Reply.Pairs pairs) {
      return convert(pairs.keysAndValues());
    }
    return reply.isNil() ? Response.NIL : Response.of(reply.asBytes());
  }

  private static Response convert(List<Reply> replies) {
    Response[] items = new Response[replies.size()];
    for (int i = 0; i < items.length; i++) {
      items[i] = convert(replies.get(i));
    }
    return Response.of(items);
  }
}
