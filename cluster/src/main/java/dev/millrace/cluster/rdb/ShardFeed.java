package dev.millrace.cluster.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.cluster.catalog.RefusedChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/**
 * Sends one shard items in batches. A batch is on its way while the next is filled, so a failure
 * shows late, as a {@link CompletionException} or a {@link RefusedChange}. One thread may call.
 */
final class ShardFeed {
  /** Sends one batch, on another thread. */
  interface Sender {
    void send(List<byte[]> batch) throws IOException;
  }

  private final Sender sender;
  private final Executor executor;
  private final long batchBytes;
  private List<byte[]> batch = new ArrayList<>();
  private long bytes;
  private CompletableFuture<?> sent = CompletableFuture.completedFuture(true);

  ShardFeed(Sender sender, Executor executor, long batchBytes) {
    this.sender = sender;
    this.executor = executor;
    this.batchBytes = batchBytes;
  }

  void add(byte[] item) {
    batch.add(item);
    bytes += Bytes.heapBytes(item.length);
    if (bytes >= batchBytes) {
      sendBatch();
    }
  }

  /** Returns once every item has been sent. */
  void finish() {
    if (!batch.isEmpty()) {
      sendBatch();
    }
    await();
  }

  private void sendBatch() {
    await();
    List<byte[]> full = batch;
    batch = new ArrayList<>();
    bytes = 0;
    sent =
        CompletableFuture.runAsync(
            () -> {
              try {
                sender.send(full);
              } catch (IOException e) {
                throw new CompletionException(e);
              }
            },
            executor);
  }

  private void await() {
    try {
      sent.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RefusedChange refusal ? refusal : e;
    }
  }
}
