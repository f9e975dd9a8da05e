package dev.millrace.cluster.node;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.disk.DirectoryLock;
import dev.millrace.broker.internal.disk.DirectoryUse;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A node's own files: who it is, and which replicas it holds. One thread at a time may call. */
public final class NodeDirectory implements AutoCloseable {
  private static final String CONTENTS = "node.json";
  private static final String CATALOG = "catalog.json";

  private final Path root;
  private final DirectoryLock lock;
  private final NodeEntry self;
  private Map<String, Holding> holdings = Map.of();

  /**
   * The membership that a shard's stored log belongs to, and the ports that it was last served on.
   */
  record Holding(@JsonProperty("seat") String membership, Membership.Ports ports) {}

  /**
   * What {@code node.json} holds.
   *
   * @param format zero in format 1, whose release stops at this field and can show only its name
   */
  @JsonIgnoreProperties(ignoreUnknown = true)
  private record Contents(
      @JsonProperty("written by a newer Millrace than 0.1.0, in storage format") int format,
      NodeEntry node,
      Map<String, Holding> shards) {}

  private NodeDirectory(Path root, DirectoryLock lock, NodeSettings settings) throws IOException {
    this.root = root;
    this.lock = lock;
    Contents stored = Json.load(root.resolve(CONTENTS), Contents.class);
    if (stored != null) {
      StorageFormat.requireReadable(Math.max(StorageFormat.FIRST, stored.format()), root);
    }
    boolean member = Files.exists(catalogFile());
    if (member ? stored == null : stored != null && !stored.shards().isEmpty()) {
      throw new JournalException(root + " lacks some of its files; replace this node by a new one");
    }
    self =
        new NodeEntry(
            stored == null ? Catalog.newId() : stored.node().id(),
            settings.host(),
            settings.ports().first(),
            settings.busPort(),
            false,
            false);
    if (stored != null && member) {
      if (!stored.node().equals(self)) {
        throw new SettingException(
            "%s belongs to the node %s with cluster-port %d, and a member's address cannot change"
                .formatted(settings.directory(), stored.node().name(), stored.node().busPort()));
      }
      holdings = stored.shards();
    }
    // Only if it has changed, since the disk may be full.
    if (!new Contents(StorageFormat.CURRENT, self, holdings).equals(stored)) {
      store(holdings);
    }
  }

  /** Locks a node's directory, making it if need be. */
  static NodeDirectory open(NodeSettings settings) {
    DirectoryUse.refuseBrokersDirectory(settings.directory());
    Path root = settings.directory().resolve(DirectoryUse.NODE);
    try {
      DurableFiles.createDirectory(root);
      DirectoryLock lock = new DirectoryLock(root);
      try {
        return new NodeDirectory(root, lock, settings);
      } catch (IOException | RuntimeException e) {
        lock.close();
        throw e;
      }
    } catch (IOException e) {
      throw new JournalException("Cannot use " + root + ": " + e, e);
    }
  }

  /** The node that last ran in a directory, or null if none has. It may be running. */
  public static @Nullable NodeEntry nodeIn(Path directory) throws IOException {
    Contents stored =
        Json.load(directory.resolve(DirectoryUse.NODE).resolve(CONTENTS), Contents.class);
    return stored == null ? null : stored.node();
  }

  /** Whether the node of a directory has been made part of a cluster. */
  public static boolean isMember(Path directory) {
    return Files.exists(directory.resolve(DirectoryUse.NODE).resolve(CATALOG));
  }

  Path root() {
    return root;
  }

  Path catalogFile() {
    return root.resolve(CATALOG);
  }

  NodeEntry self() {
    return self;
  }

  /** By the id of the shard, or of the cluster for the catalog's group. */
  Map<String, Holding> holdings() {
    return Map.copyOf(holdings);
  }

  void hold(String group, Holding holding) throws IOException {
    if (!holding.equals(holdings.get(group))) {
      Map<String, Holding> changed = new TreeMap<>(holdings);
      changed.put(group, holding);
      store(changed);
    }
  }

  void release(String group) throws IOException {
    Map<String, Holding> changed = new TreeMap<>(holdings);
    changed.remove(group);
    store(changed);
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  private void store(Map<String, Holding> changed) throws IOException {
    DurableFiles.replace(
        root.resolve(CONTENTS), Json.write(new Contents(StorageFormat.CURRENT, self, changed)));
    holdings = changed;
  }
}
