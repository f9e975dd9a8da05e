package dev.millrace.client;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/**
 * The jobs of different callers, sent as one {@code JOB.MADD}.
 *
 * <p>The broker refuses such a command whole, perhaps for one job's sake. Each job is then sent by
 * itself, so that its caller gets the outcome that it would have had alone. It keeps its serial,
 * and so is added only once even if the error answered a resend.
 */
final class CombinedAdd {
  private static final int MAX_BYTES = 256 << 10;

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Add(byte[] payload, JobOptions options, CompletableFuture<Response> reply) {}

  private final Partitions partitions;
  private final int partition;
  private final boolean withStatus;
  private final List<Add> adds = new ArrayList<>();
  private long bytes;

  CombinedAdd(Partitions partitions, int partition, boolean withStatus) {
    this.partitions = partitions;
    this.partition = partition;
    this.withStatus = withStatus;
  }

  void add(byte[] payload, JobOptions options, CompletableFuture<Response> reply) {
    adds.add(new Add(payload, options, reply));
    bytes += payload.length + options.size();
  }

  int size() {
    return adds.size();
  }

  boolean isFull() {
    return bytes >= MAX_BYTES || adds.size() == Batches.MAX_JOBS;
  }

  /** Runs {@code then} once every caller has its outcome. It neither waits nor throws. */
  void send(Runnable then) {
    Producers.Ticket serials = partitions.issueSerials(partition, adds.size());
    CompletableFuture<?> ended =
        adds.size() == 1
            ? sendAlone(0, serials)
            : attempt(() -> partitions.send(partition, serials.mark(together(), 0)))
                .thenAccept(this::distribute)
                .exceptionallyCompose(failure -> sendEachIfRefused(failure, serials));
    var unused =
        ended.whenComplete(
            (nothing, failure) -> {
              if (failure != null) {
                adds.forEach(add -> add.reply.completeExceptionally(failure));
              }
              serials.retire();
              then.run();
            });
  }

  private Request together() {
    Request request = partitions.request("JOB.MADD", partition);
    adds.forEach(add -> add.options.writeTo(request.add("JOB").add(add.payload)));
    return withStatus ? request.add("WITHSTATUS") : request;
  }

  private void distribute(Response replies) {
    for (int i = 0; i < adds.size(); i++) {
      adds.get(i).reply.complete(replies.item(i));
    }
  }

  private CompletableFuture<Void> sendEachIfRefused(Throwable failure, Producers.Ticket serials) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (!(cause instanceof MillraceException refusal) || refusal.isUnreachable()) {
      return CompletableFuture.failedFuture(failure);
    }
    CompletableFuture<?>[] each = new CompletableFuture<?>[adds.size()];
    for (int i = 0; i < each.length; i++) {
      each[i] = sendAlone(i, serials);
    }
    return CompletableFuture.allOf(each);
  }

  private CompletableFuture<?> sendAlone(int index, Producers.Ticket serials) {
    Add add = adds.get(index);
    return attempt(
            () -> {
              Request request =
                  partitions.addRequest(partition, add.payload, add.options, withStatus);
              return partitions.send(partition, serials.mark(request, index));
            })
        .handle(
            (reply, failure) ->
                failure == null
                    ? add.reply.complete(reply)
                    : add.reply.completeExceptionally(failure));
  }

  /** Other callers wait too, so what is thrown here must reach them. */
  private static CompletableFuture<Response> attempt(Supplier<CompletableFuture<Response>> send) {
    return CompletableFuture.completedFuture(send).thenCompose(Supplier::get);
  }
}
