package dev.millrace.cluster.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.cluster.admin.ClusterConnection;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.Routes;
import dev.millrace.cluster.transfer.ImportCalls;
import dev.millrace.cluster.transfer.ImportCalls.Inspection;
import dev.millrace.cluster.transfer.ImportCalls.Phase;
import dev.millrace.cluster.transfer.ImportCalls.Progress;
import dev.millrace.cluster.transfer.ImportCalls.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of an import. It checks the whole file, closes every shard to clients, sends the keys,
 * and opens the shards again. The shards store how far it has come, so that a later run can finish
 * it.
 *
 * <p>Each method throws a {@link SettingException} for a file that cannot be imported, a {@link
 * RefusedChange} if the cluster's state does not allow it, and an {@link IOException} if a shard
 * stays without a leader.
 */
public final class ClusterImport {
  private static final String MOVING = "slots are moving; wait until the status is ok";

  private final ClusterConnection cluster;
  private final Consumer<String> progress;
  private final Catalog catalog;
  private final List<ShardLink> links;

  /** What an import does about the data that the cluster has. */
  public enum Existing {
    /** The cluster must have no key. */
    REFUSE,
    /** The cluster must have none of the file's keys. */
    MERGE,
    /** The file's keys, routes and libraries take the place of those with their names. */
    REPLACE
  }

  /**
   * What the operator has asked for.
   *
   * @param database the one to import; if null, the file must use none but 0
   * @param forced whether to go ahead even if the data seems not to fit
   */
  public record Options(Existing existing, @Nullable Integer database, boolean forced) {}

  /** {@code progress} gets lines for the operator. */
  public ClusterImport(ClusterConnection cluster, Consumer<String> progress) throws IOException {
    this.cluster = cluster;
    this.progress = progress;
    cluster.survey();
    catalog = cluster.catalog();
    links = catalog.shards().stream().map(shard -> new ShardLink(cluster, shard)).toList();
  }

  public Summary run(Path path, Options options) throws IOException {
    SourceFile file = new SourceFile(path, options.database(), progress);
    List<Inspection> shards = inspect();
    Progress earlier = furthest(shards);
    boolean resumes = earlier != null && earlier.phase() != Phase.CLOSED;
    if (!resumes) {
      requireReady(shards, options.existing());
    }
    ImportCheck check = new ImportCheck(file, shards);
    SourceFile.Contents contents = file.read("Checking", check);
    RefusedChange.unless(withRoutes(catalog, contents).routes().areWithinLimits(), Routes.LIMITS);
    if (earlier != null && resumes) {
      resume(file, contents, earlier, shards);
      return contents.summary();
    }
    if (options.existing() != Existing.REPLACE) {
      requireAlike("expiry route", catalog.routes().byName(), contents.routes());
      shards.forEach(
          shard -> requireAlike("function library", shard.libraries(), contents.libraries()));
    }
    if (!options.forced()) {
      check.requireRoom(catalog, shards, cluster.survey().values());
    }
    begin(file, contents, options.existing());
    return contents.summary();
  }

  /** Opens the cluster without the rest of the file, and says what has become of its keys. */
  public String abort() throws IOException {
    List<Inspection> shards = inspect();
    Progress earlier = furthest(shards);
    if (earlier == null) {
      throw new RefusedChange("no import is under way");
    }
    if (earlier.phase() == Phase.COMPLETE) {
      finishCompleted(shards);
      return "The whole file had been stored, so the import is finished instead.";
    }
    callAll(ImportCalls.ABORT, Bytes.EMPTY);
    if (earlier.phase() == Phase.CLOSED) {
      return "Aborted. No key had been changed.";
    }
    return earlier.run().merges()
        ? "Aborted. The keys that had been imported stay."
        : "Aborted. The cluster has no keys again.";
  }

  private void begin(SourceFile file, SourceFile.Contents contents, Existing existing)
      throws IOException {
    Run run = new Run(Catalog.newId(), contents.identity(), existing != Existing.REFUSE);
    KeySender sender;
    try {
      sender = close(file, run);
      if (existing == Existing.MERGE) {
        sender.requireAbsent();
      }
    } catch (RefusedChange | SettingException refusal) {
      // Another import that has got further must not be undone.
      Progress furthest = furthest(inspect());
      if (furthest != null && furthest.phase() == Phase.CLOSED) {
        callAll(ImportCalls.ABORT, Bytes.EMPTY);
      }
      throw refusal;
    }
    load(file, sender, run);
  }

  private void resume(
      SourceFile file, SourceFile.Contents contents, Progress earlier, List<Inspection> shards)
      throws IOException {
    RefusedChange.unless(
        earlier.run().contents().equals(contents.identity()),
        "the import of another file or database is unfinished; run that again, or import --abort");
    if (earlier.phase() == Phase.COMPLETE) {
      finishCompleted(shards);
      return;
    }
    RefusedChange.unless(
        slotsOf(shards).noneMatch(index -> index < 0),
        "an abort is unfinished; run import --abort again");
    progress.accept("An earlier import of this file is unfinished, and starts over.");
    Run run = new Run(Catalog.newId(), contents.identity(), earlier.run().merges());
    load(file, close(file, run), run);
  }

  private KeySender close(SourceFile file, Run run) throws IOException {
    progress.accept(
        "Clients get LOADING from now on. If this command stops early, run it again, or run import --abort.");
    int[] shardOfSlot =
        slotsOf(
                callAll(ImportCalls.CLOSE, Json.write(run)).stream()
                    .map(ClusterImport::inspection)
                    .toList())
            .toArray();
    RefusedChange.unless(Arrays.stream(shardOfSlot).allMatch(index -> index >= 0), MOVING);
    return new KeySender(file, links, shardOfSlot);
  }

  private void load(SourceFile file, KeySender sender, Run run) throws IOException {
    SourceFile.Contents contents = sender.send(run.id());
    if (!contents.identity().equals(run.contents())) {
      throw file.refusal("it has changed since it was checked; run import --abort");
    }
    for (String source : contents.libraries().values()) {
      callAll(ImportCalls.LIBRARY, Bytes.of(source));
    }
    if (!contents.routes().isEmpty()) {
      Retries.call(() -> cluster.update(latest -> withRoutes(latest, contents)));
    }
    // No shard opens before all are complete, so a later run never overwrites a client's change.
    callAll(ImportCalls.COMPLETE, Bytes.of(run.id()));
    open();
  }

  private void finishCompleted(List<Inspection> shards) throws IOException {
    for (int index = 0; index < links.size(); index++) {
      Progress own = shards.get(index).progress();
      if (own != null) {
        links.get(index).call(ImportCalls.COMPLETE, Bytes.of(own.run().id()));
      }
    }
    open();
  }

  private void open() throws IOException {
    callAll(ImportCalls.OPEN, Json.write(cluster.catalog().routes()));
  }

  private void requireReady(List<Inspection> shards, Existing existing) {
    RefusedChange.unless(
        catalog.owners().equals(catalog.wanted()) && shards.stream().noneMatch(Inspection::moving),
        MOVING);
    long keys = shards.stream().mapToLong(Inspection::keys).sum();
    RefusedChange.unless(
        keys == 0 || existing != Existing.REFUSE,
        "the cluster has %d keys, and would not serve them during the import. Give --merge to add the file's keys to them, or --replace to overwrite those of the same name too"
            .formatted(keys));
  }

  private static void requireAlike(String kind, Map<String, String> had, Map<String, String> come) {
    come.forEach(
        (name, content) ->
            RefusedChange.unless(
                had.getOrDefault(name, content).equals(content),
                "the cluster has another %s named '%s'; give --replace to overwrite it"
                    .formatted(kind, Bytes.excerpt(Bytes.of(name)))));
  }

  private static Catalog withRoutes(Catalog before, SourceFile.Contents contents) {
    Routes routes = before.routes();
    for (Map.Entry<String, String> route : contents.routes().entrySet()) {
      routes = routes.with(route.getKey(), route.getValue());
    }
    return before.withRoutes(routes);
  }

  /** For each slot, the index of the shard that has closed it, or -1. */
  private static IntStream slotsOf(List<Inspection> shards) {
    int[] indexes = new int[HashSlot.COUNT];
    Arrays.fill(indexes, -1);
    for (int index = 0; index < shards.size(); index++) {
      int shard = index;
      BitSet.valueOf(shards.get(index).closedSlots()).stream()
          .forEach(slot -> indexes[slot] = shard);
    }
    return Arrays.stream(indexes);
  }

  private static @Nullable Progress furthest(List<Inspection> shards) {
    return shards.stream()
        .flatMap(shard -> Stream.ofNullable(shard.progress()))
        .max(Comparator.comparing(Progress::phase))
        .orElse(null);
  }

  private List<Inspection> inspect() throws IOException {
    return callAll(ImportCalls.INSPECT, Bytes.EMPTY).stream()
        .map(ClusterImport::inspection)
        .toList();
  }

  private static Inspection inspection(byte[] answer) {
    return Json.read(answer, Inspection.class);
  }

  private List<byte[]> callAll(String name, byte[] request) throws IOException {
    List<byte[]> answers = new ArrayList<>();
    for (ShardLink link : links) {
      answers.add(link.call(name, request));
    }
    return answers;
  }
}
