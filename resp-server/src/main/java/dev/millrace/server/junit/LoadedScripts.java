package dev.millrace.server.junit;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Remembers the sources that were given to {@code SCRIPT LOAD}, since no command lists them.
 * Guarded by the engine.
 */
final class LoadedScripts {
  private final Set<String> sources = new LinkedHashSet<>();

  void note(byte[][] args) {
    if (args.length < 2 || !is(args[0], "SCRIPT")) {
      return;
    }
    if (is(args[1], "FLUSH")) {
      sources.clear();
    } else if (is(args[1], "LOAD") && args.length == 3) {
      sources.add(Bytes.text(args[2]));
    }
  }

  List<byte[]> sources() {
    return sources.stream().map(Bytes::of).toList();
  }

  private static boolean is(byte[] word, String name) {
    return word.length == name.length() && Bytes.text(word).equalsIgnoreCase(name);
  }
}
