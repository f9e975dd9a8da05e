package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Metadata;
import dev.millrace.broker.internal.keyspace.Quarantine;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The loaded libraries. Their sources are stored, and run again after every restore. */
final class Functions {
  private static final String SECTION = "functions";

  private static final String LIBRARY = "the function library";

  private final Engine engine;
  private final Supervisor supervisor;
  private final Map<String, FunctionLibrary> libraries = new LinkedHashMap<>();
  private final Map<String, Registered> byLowerCaseName = new HashMap<>();
  private @Nullable Environment environment;

  /** The very arrays that the libraries were last restored from, or null after a change. */
  private @Nullable List<byte[]> restoredSources;

  /** The most that calls can have added to the libraries since those were last measured. */
  private long unmeasuredBytes;

  /** What the libraries kept when they were last measured, which counts as used memory. */
  private long countedBytes;

  /** What the libraries kept right after their loads. */
  private long loadedBytes;

  private record Growth(FunctionLibrary library, long bytes) {}

  private record Registered(String library, Script script) {}

  private record Environment(Interpreter interpreter, LibraryLoader loader) {}

  Functions(Engine engine, Supervisor supervisor) {
    this.engine = engine;
    this.supervisor = supervisor;
    engine.storedState().onRestored(this::restore);
  }

  Collection<FunctionLibrary> libraries() {
    return libraries.values();
  }

  int functionCount() {
    return byLowerCaseName.size();
  }

  byte[] source(FunctionLibrary library) {
    return Objects.requireNonNull(stored().section(SECTION).get(library.name()));
  }

  /** The function of this name in any letter case. */
  @Nullable Script find(String name) {
    Registered function = byLowerCaseName.get(fold(name));
    return function == null ? null : function.script();
  }

  void run(Call call, Script function, int keyCount) {
    Interpreter interpreter = environment().interpreter();
    long chargedBefore = interpreter.lua().chargedBytes();
    try {
      interpreter.run(call, function, keyCount);
    } finally {
      unmeasuredBytes += interpreter.lua().chargedBytes() - chargedBefore;
      for (byte[] arg : call.args()) {
        unmeasuredBytes += Bytes.heapBytes(arg.length);
      }
      if (unmeasuredBytes > heap().libraryBytes() / 2) {
        unmeasuredBytes = 0;
        restartOvergrown();
      }
    }
  }

  /** Runs again the libraries that have grown most, until all fit their limit together. */
  private void restartOvergrown() {
    List<Growth> growths =
        libraries.values().stream()
            .map(library -> new Growth(library, library.keptBytes(heap()) - library.loadedBytes()))
            .sorted(Comparator.comparingLong(Growth::bytes).reversed())
            .toList();
    long keptBytes =
        growths.stream().mapToLong(each -> each.library().loadedBytes() + each.bytes()).sum();
    for (Growth growth : growths) {
      if (keptBytes <= heap().libraryBytes() || growth.bytes() <= 0) {
        break;
      }
      FunctionLibrary library = growth.library();
      LoggerFactory.getLogger(Functions.class)
          .warn(
              "Library {} loses its variables and runs again: libraries may keep only {} bytes",
              library.name(),
              heap().libraryBytes());
      unlink(library.name());
      quarantine()
          .attempt(
              Quarantine.nameOf(LIBRARY, library.name()),
              () -> restore(library.name(), source(library)));
      keptBytes -= growth.bytes();
    }
    count(keptBytes - countedBytes);
  }

  List<byte[]> sources() {
    return List.copyOf(stored().section(SECTION).values());
  }

  /** Loads a library and returns its name. If that fails, nothing has changed. */
  String load(byte[] source, boolean replace) {
    String name = Shebang.libraryName(source);
    if (!replace && libraries.containsKey(name)) {
      throw new ErrorReply("ERR Library '" + name + "' already exists");
    }
    loadAll(List.of(source), RestorePolicy.REPLACE);
    return name;
  }

  /** Loads all the libraries, or none. */
  void loadAll(List<byte[]> sources, RestorePolicy policy) {
    Map<String, FunctionLibrary> arriving = new LinkedHashMap<>();
    long arrivingBytes = 0;
    for (byte[] source : sources) {
      String name = Shebang.libraryName(source);
      if (arriving.containsKey(name)
          || (policy == RestorePolicy.APPEND && libraries.containsKey(name))) {
        throw new ErrorReply("ERR Library " + name + " already exists");
      }
      FunctionLibrary library = environment().loader().load(name, source, true);
      arrivingBytes += library.loadedBytes();
      checkRoomFor(arrivingBytes);
      arriving.put(name, library);
    }
    Set<String> leaving =
        Set.copyOf((policy == RestorePolicy.FLUSH ? stored().section(SECTION) : arriving).keySet());
    checkFunctionNames(arriving.values(), leaving);
    long leavingBytes =
        leaving.stream()
            .map(libraries::get)
            .filter(Objects::nonNull)
            .mapToLong(FunctionLibrary::loadedBytes)
            .sum();
    checkRoomFor(loadedBytes - leavingBytes + arrivingBytes);
    leaving.forEach(this::delete);
    arriving.values().forEach(this::link);
    sources.forEach(source -> stored().put(SECTION, Shebang.libraryName(source), source));
  }

  private void checkRoomFor(long bytes) {
    if (bytes > heap().libraryBytes()) {
      throw new ErrorReply(
          "ERR Libraries would keep more than their limit of " + heap().libraryBytes() + " bytes");
    }
  }

  private void checkFunctionNames(Collection<FunctionLibrary> arriving, Set<String> leaving) {
    Set<String> names = new HashSet<>();
    for (FunctionLibrary library : arriving) {
      for (FunctionLibrary.Member member : library.functions()) {
        String name = member.script().name();
        Registered existing = byLowerCaseName.get(fold(name));
        if (!names.add(fold(name)) || (existing != null && !leaving.contains(existing.library()))) {
          throw new ErrorReply("ERR Function " + name + " already exists");
        }
      }
    }
  }

  /** Says whether there was such a library. */
  boolean delete(String name) {
    unlink(name);
    quarantine().release(Quarantine.nameOf(LIBRARY, name));
    boolean present = stored().section(SECTION).containsKey(name);
    stored().remove(SECTION, name);
    return present;
  }

  void flush() {
    List.copyOf(stored().section(SECTION).keySet()).forEach(this::delete);
    environment = null;
  }

  private void restore() {
    // A library may no longer load, on a smaller heap. That must not keep the data from starting.
    // On a follower this follows any change of the metadata, as at each step of a slot move.
    if (sources().equals(restoredSources)) {
      return;
    }
    libraries.clear();
    byLowerCaseName.clear();
    loadedBytes = 0;
    count(-countedBytes);
    environment = null;
    quarantine().attemptEach(LIBRARY, stored().section(SECTION), this::restore);
    restoredSources = sources();
  }

  private void restore(String name, byte[] source) {
    link(environment().loader().load(name, source, false));
  }

  private void link(FunctionLibrary library) {
    restoredSources = null;
    libraries.put(library.name(), library);
    loadedBytes += library.loadedBytes();
    count(library.loadedBytes());
    for (FunctionLibrary.Member member : library.functions()) {
      byLowerCaseName.put(
          fold(member.script().name()), new Registered(library.name(), member.script()));
    }
  }

  private void unlink(String name) {
    restoredSources = null;
    FunctionLibrary library = libraries.remove(name);
    if (library != null) {
      library.functions().forEach(member -> byLowerCaseName.remove(fold(member.script().name())));
      loadedBytes -= library.loadedBytes();
      // What the library has allocated since its load stays counted until the next measurement.
      count(libraries.isEmpty() ? -countedBytes : -Math.min(countedBytes, library.loadedBytes()));
    }
  }

  long heapBytes() {
    return countedBytes;
  }

  private void count(long change) {
    countedBytes += change;
    engine.memory().countOutsideBytes(change);
  }

  private Environment environment() {
    if (environment == null) {
      Interpreter interpreter = new Interpreter(engine, supervisor, ScriptKind.FUNCTION);
      environment = new Environment(interpreter, new LibraryLoader(interpreter));
    }
    return environment;
  }

  private HeapShares heap() {
    return engine.settings().heap();
  }

  private Quarantine quarantine() {
    return engine.keyspace().quarantine();
  }

  private Metadata stored() {
    return engine.keyspace().metadata();
  }

  private static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
