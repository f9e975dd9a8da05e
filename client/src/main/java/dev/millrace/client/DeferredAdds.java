package dev.millrace.client;

import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Holds the asynchronous adds to a sharded queue whose keys are not known yet. A thread of its own
 * waits for the keys, so that the callers need not, and sends the adds in order. Any thread may
 * call.
 */
final class DeferredAdds {
  private record Add(
      Supplier<CompletableFuture<Response>> send, CompletableFuture<Response> reply) {}

  private final String queue;
  private final PartitionKeys keys;

  /** Guarded by this. */
  private final List<Add> held = new ArrayList<>();

  /** Is done while no add is held or being sent. It is replaced and completed under the lock. */
  private volatile CompletableFuture<Boolean> allSent = CompletableFuture.completedFuture(true);

  DeferredAdds(String queue, PartitionKeys keys) {
    this.queue = queue;
    this.keys = keys;
  }

  /** Runs {@code send} now, or else once the keys are known and the earlier adds have been sent. */
  CompletableFuture<Response> submit(Supplier<CompletableFuture<Response>> send) {
    return keys.areKnown() && allSent.isDone() ? send.get() : hold(send);
  }

  /** Keeps an add that waits for its reply from overtaking those that are held. */
  void awaitSent() {
    MillraceException.await(allSent);
  }

  private synchronized CompletableFuture<Response> hold(
      Supplier<CompletableFuture<Response>> send) {
    if (allSent.isDone()) {
      Threads.create("adder", queue, this::sendAll).start();
      allSent = new CompletableFuture<>();
    }
    Add add = new Add(send, new CompletableFuture<>());
    held.add(add);
    return add.reply;
  }

  private void sendAll() {
    for (List<Add> adds = takeHeld(); !adds.isEmpty(); adds = takeHeld()) {
      try {
        keys.get();
        adds.forEach(DeferredAdds::send);
      } catch (Throwable e) {
        adds.forEach(add -> add.reply.completeExceptionally(e));
      }
    }
  }

  private synchronized List<Add> takeHeld() {
    List<Add> adds = List.copyOf(held);
    held.clear();
    if (adds.isEmpty()) {
      allSent.complete(true);
    }
    return adds;
  }

  private static void send(Add add) {
    var unused =
        CompletableFuture.completedFuture(add.send)
            .thenCompose(Supplier::get)
            .handle(
                (reply, failure) ->
                    failure == null
                        ? add.reply.complete(reply)
                        : add.reply.completeExceptionally(failure));
  }
}
