package dev.millrace.cluster.ratis;

import dev.millrace.cluster.disk.DurableFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.server.storage.RaftStorageMetadataFile;

/**
 * Stores a member's term and vote, in the file and form in which Ratis reads them.
 *
 * <p>Ratis's own writer does not force the file's name, so after a power cut a member could vote
 * twice in a term. On a full disk it puts an empty file in place, on which no member starts. This
 * class can go when Ratis forces the directory and keeps the old file after a failed write.
 */
final class VoteFile implements RaftStorageMetadataFile {
  static final String NAME = "raft-meta";

  private final Path file;
  private final Runnable beforeWrite;
  private final Consumer<IOException> onFailure;
  private RaftStorageMetadata stored;

  VoteFile(
      Path log, RaftStorageMetadata stored, Runnable beforeWrite, Consumer<IOException> onFailure) {
    this.beforeWrite = beforeWrite;
    file = log.resolve(NAME);
    this.stored = stored;
    this.onFailure = onFailure;
  }

  /** The term that is stored beside a log. */
  static long termIn(Path log) throws IOException {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(log.resolve(NAME))) {
      properties.load(in);
    }
    return Long.parseLong(properties.getProperty("term"));
  }

  @Override
  public synchronized RaftStorageMetadata getMetadata() {
    return stored;
  }

  @Override
  public synchronized void persist(RaftStorageMetadata next) throws IOException {
    if (next.equals(stored)) {
      return;
    }
    Properties properties = new Properties();
    properties.setProperty("term", Long.toString(next.getTerm()));
    properties.setProperty("votedFor", next.getVotedFor().toString());
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    properties.store(text, null);
    beforeWrite.run();
    try {
      DurableFiles.replace(file, text.toByteArray());
    } catch (IOException e) {
      // Ratis would go on in the new term, without storing it.
      onFailure.accept(e);
      throw e;
    }
    stored = next;
  }
}
