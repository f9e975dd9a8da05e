package dev.millrace.cluster.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.keyspace.KeyRecorder;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.chunking.Chunker;
import dev.millrace.cluster.transfer.ImportCalls;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Sends the keys of a file to the shards, which an import has closed. */
final class KeySender {
  /** With many shards, the batches together take no more than this part of the heap. */
  private static final int HEAP_FRACTION = 16;

  /** The file is not read while a key is sent, so a larger one reports its own progress. */
  private static final int LARGE_KEY_BYTES = 16 << 20;

  private final SourceFile file;
  private final List<ShardLink> links;
  private final int[] shardOfSlot;

  /** {@code shardOfSlot} gives indexes in {@code links}. */
  KeySender(SourceFile file, List<ShardLink> links, int[] shardOfSlot) {
    this.file = file;
    this.links = links;
    this.shardOfSlot = shardOfSlot;
  }

  /** Throws a {@link RefusedChange} if the cluster has any key of the file. */
  void requireAbsent() throws IOException {
    withFeeds(
        link -> batch -> find(link, batch),
        feeds ->
            file.read("Comparing", (key, value, deadline) -> feeds.get(indexOf(key)).add(key)));
  }

  /** Returns once all keys are committed. */
  SourceFile.Contents send(String runId) throws IOException {
    return withFeeds(
        link -> batch -> sendRecords(link, runId, batch),
        feeds -> {
          List<RecordNumberer> shards =
              feeds.stream()
                  .map(feed -> new RecordNumberer(feed, new Meter(file.progress)))
                  .toList();
          SourceFile.Contents contents =
              file.read(
                  "Importing",
                  (key, value, deadline) -> shards.get(indexOf(key)).write(key, value, deadline));
          shards.forEach(RecordNumberer::flush);
          return contents;
        });
  }

  private SourceFile.Contents withFeeds(
      Function<ShardLink, ShardFeed.Sender> senders,
      Function<List<ShardFeed>, SourceFile.Contents> reading)
      throws IOException {
    long batchBytes =
        Math.min(
            2L * Chunker.CHUNK_BYTES,
            Runtime.getRuntime().maxMemory() / HEAP_FRACTION / links.size());
    ExecutorService threads =
        Executors.newCachedThreadPool(task -> Daemons.create("millrace-import", task));
    try {
      List<ShardFeed> feeds =
          links.stream()
              .map(link -> new ShardFeed(senders.apply(link), threads, batchBytes))
              .toList();
      SourceFile.Contents contents = reading.apply(feeds);
      feeds.forEach(ShardFeed::finish);
      return contents;
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      }
      throw e;
    } finally {
      threads.shutdownNow();
    }
  }

  private int indexOf(byte[] key) {
    return shardOfSlot[HashSlot.of(key)];
  }

  private static void find(ShardLink link, List<byte[]> keys) throws IOException {
    link.retrying(
        () -> {
          for (Chunker chunks = chunksOf(keys); !chunks.isEmpty(); ) {
            byte[] found = link.callOnce(ImportCalls.FIND, chunks.nextChunk());
            RefusedChange.unless(
                found.length == 0,
                "the cluster has the key '%s' already; give --replace to overwrite such keys"
                    .formatted(Bytes.text(found)));
          }
          return true;
        });
  }

  /** After a failure the whole batch is sent again, and the shard passes over what it has. */
  private static void sendRecords(ShardLink link, String runId, List<byte[]> items)
      throws IOException {
    byte[] last = items.get(items.size() - 1);
    long lastNumber = new EffectReader(last, last.length).getLong();
    link.retrying(
        () -> {
          long committed = 0;
          for (Chunker chunks = chunksOf(items); !chunks.isEmpty(); ) {
            EffectWriter request =
                new EffectWriter().putBytes(Bytes.of(runId)).putBytes(chunks.nextChunk());
            committed = Longs.parse(link.callOnce(ImportCalls.RECORDS, request.toBytes()));
          }
          if (committed < lastNumber) {
            throw new IOException("shard " + link.shard.number() + " keeps missing records");
          }
          return true;
        });
  }

  private static Chunker chunksOf(List<byte[]> items) {
    Chunker chunker = new Chunker();
    items.forEach(chunker::add);
    return chunker;
  }

  /** Turns one shard's keys into numbered records. */
  private static final class RecordNumberer implements RecordConsumer {
    private final KeyRecorder recorder = new KeyRecorder(new EffectWriter());
    private final ShardFeed feed;
    private final Meter meter;
    private long number;
    private byte[] currentKey = Bytes.EMPTY;
    private long keyBytes;

    RecordNumberer(ShardFeed feed, Meter meter) {
      this.feed = feed;
      this.meter = meter;
    }

    void write(byte[] key, Value value, long deadlineMillis) {
      currentKey = key;
      keyBytes = 0;
      recorder.write(0, key, value, deadlineMillis, this);
      recorder.endRecordIfFull(this);
    }

    void flush() {
      recorder.flush(this);
    }

    @Override
    public void accept(byte[] record, int length) {
      feed.add(new EffectWriter().putLong(++number).putBytes(record, 0, length).toBytes());
      keyBytes += length;
      if (keyBytes > LARGE_KEY_BYTES) {
        meter.show(
            () ->
                "Sending '%s': %s".formatted(Bytes.excerpt(currentKey), Meter.megabytes(keyBytes)));
      }
    }
  }
}
