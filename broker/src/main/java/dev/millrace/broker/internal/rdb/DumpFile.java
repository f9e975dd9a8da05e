package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.script.Scripting;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * The RDB file in which a memory-only broker saves its data when asked, and which its next start
 * imports. Only the engine's holder may call.
 */
public final class DumpFile {
  private static final int PIECE_BYTES = 64 * 1024;

  private final Engine engine;
  private final Scripting scripting;
  private final Runnable onEnd;
  private final Path file;
  private long saves;
  private long lastSaveMillis;
  private boolean running;
  private boolean failed;

  /** Numbers the exports, so that none replaces the file of a later one. */
  private long exports;

  /** Guarded by this object's monitor. */
  private long exportInFile;

  /**
   * @param onEnd runs with the engine held after each save that {@link #start} began
   */
  public DumpFile(Engine engine, Scripting scripting, Runnable onEnd) {
    this.engine = engine;
    this.scripting = scripting;
    this.onEnd = onEnd;
    Settings settings = engine.settings();
    file =
        settings
            .path(Directives.DIR)
            .resolve(settings.path(Directives.DBFILENAME))
            .toAbsolutePath();
    lastSaveMillis = engine.clock().wallMillis();
  }

  /** Whether the settings give the file a place. */
  public static boolean isNamed(Settings settings) {
    return settings.isGiven(Directives.DIR) && !settings.get(Directives.DBFILENAME).isEmpty();
  }

  /** Begins to save in the background, unless a save is under way. */
  public boolean start() {
    if (running) {
      return false;
    }
    FileExport export = freeze();
    long number = ++exports;
    running = true;
    engine.startWorker(
        "millrace-save",
        () -> {
          boolean saved = save(export, number);
          engine.run(
              () -> {
                running = false;
                count(saved);
                onEnd.run();
              });
        });
    return true;
  }

  /** Saves while all clients wait, and says whether that worked. */
  public boolean saveNow() {
    count(save(freeze(), ++exports));
    return !failed;
  }

  public JournalStatus status() {
    return new JournalStatus(0, 0, 0, saves, lastSaveMillis, running, failed);
  }

  private FileExport freeze() {
    engine.keyspace().noteSnapshotStart();
    return FileExport.ofEverything(engine, scripting);
  }

  private void count(boolean saved) {
    failed = !saved;
    if (saved) {
      saves++;
      lastSaveMillis = engine.clock().wallMillis();
    }
  }

  private synchronized boolean save(FileExport export, long number) {
    try (export) {
      if (number > exportInFile) {
        replaceFile(export);
        exportInFile = number;
      }
      return true;
    } catch (IOException | RuntimeException | VirtualMachineError e) {
      LoggerFactory.getLogger(DumpFile.class).error("Cannot save {}: {}", file, e.toString());
      return false;
    }
  }

  private void replaceFile(FileExport export) throws IOException {
    export.chooseVersion();
    LocalDisk disk = new LocalDisk();
    Path directory = file.resolveSibling("");
    LocalDisk.createPrivateDirectory(directory);
    // Only the owner may read a temporary file.
    Path draft = Files.createTempFile(directory, "temp-", ".rdb");
    try {
      try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
        export.writeTo(new RdbOutput(PIECE_BYTES, (piece, length) -> write(out, piece, length)));
        out.getFD().sync();
      }
      disk.rename(draft, file);
      disk.forceDirectory(directory);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static void write(OutputStream out, byte[] piece, int length) {
    try {
      out.write(piece, 0, length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
