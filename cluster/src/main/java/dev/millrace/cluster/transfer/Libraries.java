package dev.millrace.cluster.transfer;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.cluster.thread.BoundedCalls;
import java.util.Map;
import java.util.TreeMap;

/** A broker's function libraries. Strings hold one byte in each char. */
public final class Libraries {
  private Libraries() {}

  /** The source of each, by its name. */
  public static Map<String, String> of(Broker broker) {
    Map<String, String> sources = new TreeMap<>();
    for (Reply library : BoundedCalls.call(broker, "FUNCTION", "LIST", "WITHCODE").asList()) {
      sources.put(field(library, "library_name"), field(library, "library_code"));
    }
    return sources;
  }

  private static String field(Reply library, String name) {
    return Bytes.text(requireNonNull(library.asMap().get(name)).asBytes());
  }
}
