package dev.millrace.cluster.rdb;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.thread.BoundedCalls;
import dev.millrace.cluster.transfer.Libraries;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A broker that stores nothing, in which a file's values are built and its libraries tried. */
final class ScratchBroker implements AutoCloseable {
  final Engine engine;
  private final Broker broker;
  private final Path directory;
  private final BlockFiles blocks;

  /** The blocks may be many gigabytes, which Ctrl-C must not leave behind. */
  private final Thread cleaner = new Thread(this::deleteBlocks, "millrace-cleaner");

  ScratchBroker() throws IOException {
    directory = Files.createTempDirectory("millrace-import");
    broker = Broker.inMemory();
    engine = broker.unwrap(Engine.class);
    // The reserve is never started, so it holds no space.
    DiskReserve space = new DiskReserve(new LocalDisk(), directory, 0);
    blocks = new BlockFiles(space, directory, engine.vitals(), Runtime.getRuntime().maxMemory());
    engine.run(() -> engine.memory().useBlocks(blocks));
    Runtime.getRuntime().addShutdownHook(cleaner);
  }

  /** Returns the sources by their names. */
  Map<String, String> load(List<byte[]> libraries) {
    libraries.forEach(source -> BoundedCalls.call(broker, "FUNCTION", "LOAD", source));
    return Libraries.of(broker);
  }

  @Override
  public void close() {
    broker.close();
    deleteBlocks();
    try {
      Runtime.getRuntime().removeShutdownHook(cleaner);
    } catch (IllegalStateException ignored) {
      // The process is ending already.
    }
  }

  private synchronized void deleteBlocks() {
    blocks.close();
    File[] files = directory.toFile().listFiles();
    if (files != null) {
      Arrays.stream(files).forEach(File::delete);
      directory.toFile().delete();
    }
  }
}
