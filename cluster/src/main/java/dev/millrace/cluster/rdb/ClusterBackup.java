package dev.millrace.cluster.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.rdb.JoinedFile;
import dev.millrace.cluster.admin.ClusterConnection;
import dev.millrace.cluster.catalog.ShardEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Writes all of a cluster's data to one RDB file, which gets its name only when it is whole. */
public final class ClusterBackup {
  /** The loss of a node that is being read makes the backup start over. */
  private static final int MAX_TRIES = 3;

  private final ClusterConnection cluster;
  private final Consumer<String> progress;

  /** {@code progress} gets lines for the operator. */
  public ClusterBackup(ClusterConnection cluster, Consumer<String> progress) {
    this.cluster = cluster;
    this.progress = progress;
  }

  /**
   * Makes the file, or replaces it.
   *
   * @throws JournalException if the file cannot be written
   * @throws IOException if a shard cannot be read
   */
  public Summary run(Path file) throws IOException {
    cluster.catalog();
    for (int tries = 1; ; tries++) {
      try (DraftFile draft = new DraftFile(file);
          BackupImages images = Retries.call(() -> BackupImages.freeze(cluster))) {
        try {
          Summary summary = write(images, draft);
          draft.publish();
          return summary;
        } catch (IOException e) {
          if (tries == MAX_TRIES) {
            throw e;
          }
          progress.accept("Starting over, because a shard failed: " + e.getMessage());
        }
      }
    }
  }

  private Summary write(BackupImages images, DraftFile draft) throws IOException {
    List<byte[]> libraries = mergeLibraries(images);
    List<byte[]> routes =
        cluster.catalog().routes().byName().values().stream().map(Bytes::of).toList();
    JoinedFile out = new JoinedFile(libraries, routes, draft::write);
    Meter meter = new Meter(progress);
    List<ShardEntry> shards = images.shards();
    long keys = 0;
    for (ShardEntry shard : shards) {
      String place = "shard %d of %d".formatted(shards.indexOf(shard) + 1, shards.size());
      keys +=
          images.read(
              shard,
              piece -> {
                meter.show(() -> "Writing: " + place + ", " + Meter.megabytes(draft.bytes()));
                out.append(piece);
              });
    }
    out.finish();
    return new Summary(keys, routes.size(), libraries.size(), draft.bytes());
  }

  private List<byte[]> mergeLibraries(BackupImages images) {
    Map<String, String> merged = new TreeMap<>();
    Set<String> differing = new TreeSet<>();
    for (Map<String, String> libraries : images.libraries()) {
      libraries.forEach(
          (name, source) -> {
            if (!merged.computeIfAbsent(name, unused -> source).equals(source)) {
              differing.add(name);
            }
          });
    }
    if (!differing.isEmpty()) {
      progress.accept(
          "Warning: the shards have different versions of the function libraries "
              + differing
              + ". The file gets that of the first shard.");
    }
    return merged.values().stream().map(Bytes::of).toList();
  }
}
