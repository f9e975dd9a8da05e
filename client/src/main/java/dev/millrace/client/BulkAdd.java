package dev.millrace.client;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Adds many jobs, in batches for each partition, with a few batches on their way at once. */
final class BulkAdd {
  private static final int MAX_BATCH_BYTES = 8 << 20;
  private static final int BATCHES_IN_FLIGHT = 4;

  private static final class Batch {
    final Request request;

    /** Where each of its jobs stands in the caller's list. */
    final int[] positions;

    int size;
    long bytes;

    Batch(Request request, int capacity) {
      this.request = request;
      positions = new int[capacity];
    }
  }

  private record Sent(Batch batch, CompletableFuture<Response> reply) {}

  private final Partitions partitions;
  private final boolean withStatus;
  private final Response[] replies;
  private final @Nullable Batch[] filling;
  private final Deque<Sent> inFlight = new ArrayDeque<>();

  private BulkAdd(Partitions partitions, int jobs, boolean withStatus) {
    this.partitions = partitions;
    this.withStatus = withStatus;
    replies = new Response[jobs];
    filling = new Batch[partitions.count()];
  }

  /** Returns each job's part of the replies, in the order of the jobs. */
  static <T> List<Response> of(JobQueue<T> queue, List<NewJob<T>> all, boolean withStatus) {
    queue.deferredAdds.awaitSent();
    if (all.stream().anyMatch(job -> job.options().placement() != null)) {
      queue.partitions.awaitOutbox();
    }
    BulkAdd bulk = new BulkAdd(queue.partitions, all.size(), withStatus);
    for (int position = 0; position < all.size(); position++) {
      NewJob<T> job = all.get(position);
      bulk.add(position, queue.codec.write(job.payload()), job.options());
    }
    return bulk.finish();
  }

  private void add(int position, byte[] payload, JobOptions options) {
    int partition = partitions.choose(options);
    Batch batch = filling[partition];
    if (batch == null) {
      int capacity = Math.min(replies.length - position, Batches.MAX_JOBS);
      batch = new Batch(partitions.request("JOB.MADD", partition), capacity);
      filling[partition] = batch;
    }
    options.writeTo(batch.request.add("JOB").add(payload));
    batch.positions[batch.size++] = position;
    batch.bytes += payload.length;
    if (batch.size == Batches.MAX_JOBS || batch.bytes > MAX_BATCH_BYTES) {
      send(partition);
    }
  }

  private List<Response> finish() {
    for (int partition = 0; partition < filling.length; partition++) {
      send(partition);
    }
    while (!inFlight.isEmpty()) {
      awaitOldest();
    }
    return Arrays.asList(replies);
  }

  private void send(int partition) {
    Batch batch = filling[partition];
    if (batch != null) {
      filling[partition] = null;
      if (inFlight.size() == Math.max(BATCHES_IN_FLIGHT, filling.length)) {
        awaitOldest();
      }
      Request request = withStatus ? batch.request.add("WITHSTATUS") : batch.request;
      inFlight.add(new Sent(batch, partitions.sendJobs(partition, request, batch.size)));
    }
  }

  private void awaitOldest() {
    Sent oldest = inFlight.remove();
    Response reply = MillraceException.await(oldest.reply);
    for (int i = 0; i < oldest.batch.size; i++) {
      replies[oldest.batch.positions[i]] = reply.item(i);
    }
  }
}
