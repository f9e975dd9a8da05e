package dev.millrace.cluster.rdb;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.admin.ClusterConnection;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.transfer.BackupCalls;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The data of every shard, frozen at nearly one moment, with each slot in exactly one image. */
final class BackupImages implements AutoCloseable {
  private static final long KEEP_SECONDS = 5;

  private final ClusterConnection cluster;
  private final byte[] id = Bytes.of(Catalog.newId());
  private final Map<ShardEntry, NodeEntry> leaders = new LinkedHashMap<>();
  private final List<BackupCalls.Image> images = new ArrayList<>();
  private final ScheduledExecutorService keeper =
      Executors.newSingleThreadScheduledExecutor(task -> Daemons.create("millrace-backup", task));

  private BackupImages(ClusterConnection cluster) {
    this.cluster = cluster;
  }

  /** Tries once. It fails if a slot or a routed job may have moved between two shards' moments. */
  static BackupImages freeze(ClusterConnection cluster) throws IOException {
    BackupImages frozen = new BackupImages(cluster);
    try {
      frozen.freezeAll();
      return frozen;
    } catch (IOException | RuntimeException e) {
      frozen.close();
      throw e;
    }
  }

  List<ShardEntry> shards() {
    return List.copyOf(leaders.keySet());
  }

  /** The libraries of each shard. */
  List<Map<String, String>> libraries() {
    return images.stream().map(BackupCalls.Image::libraries).toList();
  }

  /** Gives the pieces of a shard's image, lets the shard drop it, and counts its keys. */
  long read(ShardEntry shard, Consumer<byte[]> pieces) throws IOException {
    byte[] piece = ClusterConnection.await(call(shard, BackupCalls.READ));
    while (piece.length > 0) {
      CompletableFuture<byte[]> next = call(shard, BackupCalls.READ);
      pieces.accept(piece);
      piece = ClusterConnection.await(next);
    }
    byte[] keys = ClusterConnection.await(call(shard, BackupCalls.END));
    if (keys.length == 0) {
      throw new IOException("shard " + shard.number() + " has given up its image");
    }
    return Longs.parse(keys);
  }

  /** A shard that does not hear of it drops its image a minute later. */
  @Override
  public void close() {
    keeper.shutdownNow();
    callAll(BackupCalls.END)
        .map(
            answer -> answer.orTimeout(KEEP_SECONDS, SECONDS).exceptionally(failure -> Bytes.EMPTY))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private void freezeAll() throws IOException {
    Map<String, NodeReport> reports = cluster.survey();
    Catalog catalog = cluster.catalog();
    for (ShardEntry shard : catalog.shards()) {
      try {
        leaders.put(shard, ClusterConnection.leaderOf(shard, reports));
      } catch (IOException e) {
        // A shard that is just being added need not have a leader yet.
        if (!catalog.owners().slotsOf(shard.id()).isEmpty()) {
          throw e;
        }
      }
    }
    ClusterConnection.awaitAll(callAll(BackupCalls.HOLD));
    for (byte[] answer : ClusterConnection.awaitAll(callAll(BackupCalls.FREEZE))) {
      images.add(Json.read(answer, BackupCalls.Image.class));
    }
    ClusterConnection.awaitAll(callAll(BackupCalls.RESUME));
    requireEachSlotOnce(images);
    var unused = keeper.scheduleWithFixedDelay(this::keep, KEEP_SECONDS, KEEP_SECONDS, SECONDS);
  }

  /** An image that is lost all the same shows when it is read. */
  private void keep() {
    for (ShardEntry shard : leaders.keySet()) {
      var unused = call(shard, BackupCalls.KEEP);
    }
  }

  static void requireEachSlotOnce(List<BackupCalls.Image> images) throws IOException {
    BitSet all = new BitSet();
    int count = 0;
    for (BackupCalls.Image image : images) {
      BitSet slots = BitSet.valueOf(image.slots());
      all.or(slots);
      count += slots.cardinality();
    }
    if (count != HashSlot.COUNT || all.cardinality() != HashSlot.COUNT) {
      throw new IOException("some slots are between two shards");
    }
  }

  private Stream<CompletableFuture<byte[]>> callAll(String name) {
    return leaders.keySet().stream().map(shard -> call(shard, name));
  }

  private CompletableFuture<byte[]> call(ShardEntry shard, String name) {
    return cluster.call(requireNonNull(leaders.get(shard)), shard, name, id);
  }
}
