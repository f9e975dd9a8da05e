package dev.millrace.broker.internal.disk;

import dev.millrace.broker.journal.JournalException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps single brokers and cluster nodes out of each other's directories. */
public final class DirectoryUse {
  /** The subdirectory that has a node's files. */
  public static final String NODE = "millrace-node";

  /** The subdirectory that has the nodes of a local cluster. */
  public static final String LOCAL_NODES = "millrace-nodes";

  public static final String JOURNAL = "millrace-journal";

  private DirectoryUse() {}

  /** Refuses a single broker's directory for a node, which would start empty beside that data. */
  public static void refuseBrokersDirectory(Path directory) {
    if (Files.exists(directory.resolve(JOURNAL))) {
      throw new JournalException(
          directory
              + " holds the data of a single broker, which a cluster cannot use."
              + " Run millrace-server on it, or name another directory.");
    }
  }

  public static void refuseClustersDirectory(Path directory) {
    if (Files.exists(directory.resolve(NODE)) || Files.exists(directory.resolve(LOCAL_NODES))) {
      throw new JournalException(
          directory
              + " holds the data of a cluster, which a single broker cannot use."
              + " Run millrace-cluster on it, or name another directory.");
    }
  }
}
