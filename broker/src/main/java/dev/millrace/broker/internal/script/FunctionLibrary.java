package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.lua.runtime.Footprint;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The functions that one {@code FUNCTION LOAD} registered.
 *
 * @param loadedBytes what they kept alive before any was called
 */
record FunctionLibrary(String name, List<Member> functions, long loadedBytes) {
  /** Redis says this of functions' names too. */
  static final String INVALID_NAME =
      "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least"
          + " one character long";

  private static final int MEMBER_BYTES = Heap.objectBytes(320);
  private static final Pattern NAME = Pattern.compile("\\w+");

  record Member(Script script, @Nullable String description) {}

  FunctionLibrary(String name, List<Member> functions, HeapShares heap) {
    this(name, functions, measure(functions, heap));
  }

  /** Takes time in proportion to the result, which it stops counting past the limit. */
  long keptBytes(HeapShares heap) {
    return measure(functions, heap);
  }

  private static long measure(List<Member> functions, HeapShares heap) {
    return (long) MEMBER_BYTES * functions.size()
        + Footprint.bytesOf(
            functions.stream().map(member -> member.script().body()).toList(), heap.libraryBytes());
  }

  static boolean isValidName(String name) {
    return NAME.matcher(name).matches();
  }
}
