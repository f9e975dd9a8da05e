package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.journal.JournalException;
import java.util.ArrayList;
import java.util.List;

/** What Chronicle needs of the JVM. This class names no Chronicle class, so it can run first. */
final class ChronicleRuntime {
  private ChronicleRuntime() {}

  /** Checks the JVM's flags, then sets those of Chronicle's properties that the user has not. */
  static void prepare() {
    Module base = Object.class.getModule();
    Module self = ChronicleRuntime.class.getModule();
    List<String> missing = new ArrayList<>();
    if (!base.isOpen("java.lang.reflect", self)) {
      missing.add("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED");
    }
    if (!base.isExported("sun.nio.ch", self)) {
      missing.add("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
    }
    if (!missing.isEmpty()) {
      throw new JournalException(
          "A durable broker needs JVM flags that are missing. Start Java with "
              + String.join(" ", missing));
    }
    setIfUnset("chronicle.analytics.disable", "true");
    setIfUnset("chronicle.announcer.disable", "true");
    setIfUnset("chronicle.disk.monitor.disable", "true");
    setIfUnset("background.releaser", "false");
    setIfUnset("disable.perf.info", "true");
  }

  private static void setIfUnset(String name, String value) {
    System.getProperties().putIfAbsent(name, value);
  }
}
