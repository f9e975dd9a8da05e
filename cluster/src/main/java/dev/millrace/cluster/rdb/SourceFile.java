package dev.millrace.cluster.rdb;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.jobs.route.ExpiryRoute;
import dev.millrace.broker.internal.rdb.FileImport;
import dev.millrace.broker.internal.rdb.RdbException;
import dev.millrace.broker.internal.types.Value;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One database of an RDB file, which can be read any number of times. Each value is built in a
 * private broker. The parts of one that outgrows the heap wait in a temporary directory.
 */
final class SourceFile {
  final Consumer<String> progress;
  private final Path path;
  private final @Nullable Integer database;

  /** Sees a key. The deadline may be {@link Database#NO_EXPIRY}. */
  interface KeyVisitor {
    void visit(byte[] key, Value value, long deadlineMillis);
  }

  /**
   * What a reading has found beside the keys. Strings hold one byte in each char.
   *
   * @param identity differs between files, and between the databases of one
   * @param routes in their stored form, by name
   * @param libraries their sources, by name
   */
  record Contents(
      String identity,
      long keys,
      long bytes,
      Map<String, String> routes,
      Map<String, String> libraries) {
    Summary summary() {
      return new Summary(keys, routes.size(), libraries.size(), bytes);
    }
  }

  /** Without a database, the file must use none but 0. */
  SourceFile(Path path, @Nullable Integer database, Consumer<String> progress) {
    this.path = path;
    this.database = database;
    this.progress = progress;
  }

  /**
   * Reads the whole file.
   *
   * @param activity begins each report of progress
   * @throws SettingException if the file cannot be imported, naming the cause
   */
  Contents read(String activity, KeyVisitor visitor) {
    if (!Files.isRegularFile(path)) {
      throw refusal(
          Files.exists(path)
              ? "it is no regular file, and so cannot be read twice"
              : "no such file");
    }
    try (InputStream source = metered(activity);
        ScratchBroker scratch = new ScratchBroker()) {
      long bytes = Files.size(path);
      FileImport reader = new FileImport(source, bytes, scratch.engine);
      Reading reading = new Reading(visitor);
      List<byte[]> libraries = scratch.engine.call(() -> reader.visitAll(reading));
      requireOneDatabase(reading.otherDatabases);
      return new Contents(
          Long.toHexString(reader.checksum()) + " " + requireNonNullElse(database, 0),
          reading.keys,
          bytes,
          reading.routes,
          scratch.load(libraries));
    } catch (RdbException e) {
      throw refusal(String.valueOf(e.getMessage()));
    } catch (BrokerException e) {
      throw refusal("a function library does not load: " + e.getMessage());
    } catch (IOException | UncheckedIOException e) {
      throw refusal(e.toString());
    }
  }

  SettingException refusal(String cause) {
    return new SettingException("cannot import " + path + ": " + cause);
  }

  private InputStream metered(String activity) throws IOException {
    long size = Math.max(1, Files.size(path));
    Meter meter = new Meter(progress);
    return new FilterInputStream(Files.newInputStream(path)) {
      private long offset;

      @Override
      public int read(byte[] buffer, int start, int length) throws IOException {
        meter.show(
            () -> "%s: %d%% of %s".formatted(activity, offset * 100 / size, Meter.megabytes(size)));
        int count = super.read(buffer, start, length);
        offset += count;
        return count;
      }
    };
  }

  private void requireOneDatabase(Set<Integer> others) {
    if (database == null && !others.isEmpty()) {
      throw refusal(
          "it uses the databases "
              + others
              + ", and a cluster has only 0. With --database N, that one is imported as 0 and the"
              + " others are left out");
    }
  }

  private final class Reading implements FileImport.Visitor {
    final Map<String, String> routes = new LinkedHashMap<>();
    final Set<Integer> otherDatabases = new TreeSet<>();
    long keys;
    private final KeyVisitor visitor;

    Reading(KeyVisitor visitor) {
      this.visitor = visitor;
    }

    @Override
    public void key(int index, byte[] key, Value value, long deadlineMillis) {
      if (isChosen(index)) {
        visitor.visit(key, value, deadlineMillis);
        keys++;
      }
    }

    @Override
    public void route(int index, byte[] route) {
      if (isChosen(index)) {
        routes.put(Bytes.text(ExpiryRoute.fromBytes(route).name()), Bytes.text(route));
      }
    }

    private boolean isChosen(int index) {
      boolean chosen = index == requireNonNullElse(database, 0);
      if (!chosen) {
        otherDatabases.add(index);
      }
      return chosen;
    }
  }
}
