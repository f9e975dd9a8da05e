package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.NetworkTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SendOrderTest {
  @AutoClose final Rig rig = new Rig(Rig.Way.NETWORK);

  /** A combined add leaves in this way, and must stay behind its callers' asynchronous adds. */
  @Test
  void aCommandSentWhenAReplyComesOvertakesNoEarlierOne() {
    try (Transport transport = new NetworkTransport(Rig.urlOf(rig.server.port()))) {
      CompletableFuture<Boolean> replying = new CompletableFuture<>();
      CompletableFuture<Boolean> firstSent = new CompletableFuture<>();
      CompletableFuture<Response> second =
          transport
              .send(new Request("BLPOP").add("gate").add(0))
              .thenCompose(
                  reply -> {
                    replying.complete(true);
                    firstSent.join();
                    return transport.send(new Request("RPUSH").add("list").add("second"));
                  });
      rig.broker.rpush("gate", "open");
      replying.join();
      CompletableFuture<Response> first =
          transport.send(new Request("RPUSH").add("list").add("first"));
      firstSent.complete(true);
      CompletableFuture.allOf(first, second).join();

      assertThat(rig.broker.lrange("list", 0, -1)).containsExactly("first", "second");
    }
  }
}
