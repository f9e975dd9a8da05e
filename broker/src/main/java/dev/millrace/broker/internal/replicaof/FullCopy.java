package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.rdb.FileImport;
import dev.millrace.broker.internal.rdb.RdbException;
import dev.millrace.broker.internal.script.Scripting;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Replaces all data with a primary's RDB file. The file is received whole first, so a link that
 * breaks meanwhile costs nothing.
 *
 * <p>As with any import, the keys are not journalled, but stored by a snapshot. The journal only
 * says that the old data is gone and the copy incomplete, which is what a crash would leave.
 */
final class FullCopy implements AutoCloseable {
  /** It is read in slices of about this size, so that other clients get their {@code LOADING}. */
  private static final long SLICE_BYTES = 256 << 10;

  private final LinkSteps steps;
  private final Engine engine;
  private final FileChannel file;

  FullCopy(LinkSteps steps) throws IOException {
    this.steps = steps;
    engine = steps.engine;
    Path path =
        engine.journal().keepsRecords()
            ? Files.createTempFile(engine.settings().path(Directives.DIR), "primary", ".rdb")
            : Files.createTempFile("millrace-primary", ".rdb");
    // On Unix its name goes at once, so that not even a crash leaves it behind.
    file =
        FileChannel.open(
            path,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
  }

  void receive(PrimaryInput in) throws IOException {
    in.copyFileTo(Channels.newOutputStream(file));
  }

  /** Returns where the stream goes on, once the copy is durable. */
  StreamPosition load(StreamPosition position, Scripting scripting) throws IOException {
    FileImport reader =
        new FileImport(Channels.newInputStream(file.position(0)), file.size(), engine);
    long rebuilds =
        steps.call(
            () -> {
              discardData(steps.stored, engine);
              engine.status().setLoading(true);
              return engine.storedState().rebuilds();
            });
    while (steps.call(() -> isIntact(rebuilds) && readSlice(reader, position, scripting))) {}

    snapshot();
    if (!steps.call(() -> isIntact(rebuilds))) {
      throw new IOException("this broker's storage failed during the copy");
    }
    steps.run(() -> engine.status().setLoading(false));
    return position.inDatabase(reader.streamDatabase());
  }

  /** Removes all data, journalled or not, and marks the copy as incomplete. The engine is held. */
  static void discardData(StoredLink stored, Engine engine) {
    new StreamApplier(engine).removeAll();
    stored.beginCopy();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** After a failure of storage, the state is rebuilt from the journal, which lacks the keys. */
  private boolean isIntact(long rebuilds) {
    return engine.storedState().rebuilds() == rebuilds;
  }

  private boolean readSlice(FileImport reader, StreamPosition position, Scripting scripting) {
    return engine
        .keyspace()
        .withoutRecording(
            () -> {
              try {
                if (reader.readSome(SLICE_BYTES, scripting)) {
                  return true;
                }
              } catch (RdbException e) {
                throw new CannotApply("its RDB file does not load: " + e.getMessage());
              }
              if (reader.streamDatabase() >= engine.settings().databases()) {
                throw new CannotApply(
                    "it uses database "
                        + reader.streamDatabase()
                        + "; raise the setting databases");
              }
              steps.stored.endCopy(position.inDatabase(reader.streamDatabase()));
              return false;
            });
  }

  private void snapshot() throws IOException {
    Journal journal = engine.journal();
    if (journal.keepsRecords()) {
      // One that is running may have begun before the last key.
      steps.await(journal::startSnapshot);
      long earlier = journal.status().snapshotCount();
      steps.await(
          () -> !journal.status().snapshotRunning() || journal.status().snapshotCount() > earlier);
      if (journal.status().lastSnapshotFailed()) {
        throw new IOException("this broker could not store the copy; see its log");
      }
    }
  }
}
