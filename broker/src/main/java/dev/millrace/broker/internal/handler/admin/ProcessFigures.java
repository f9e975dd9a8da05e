package dev.millrace.broker.internal.handler.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the whole process uses. Figures from {@code /proc} are left out where there is none. */
final class ProcessFigures {
  private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s*(\\d+) kB");

  /**
   * The user and system time are fields 14 and 15 of the process's {@code stat} file, and its
   * children's follow. Fields are counted from the end of the second, which is in parentheses and
   * may hold spaces.
   */
  private static final Pattern CPU_TICKS =
      Pattern.compile("(?s).*\\)(?: \\S+){11} (\\d+) (\\d+) (\\d+) (\\d+)");

  private static final long MILLIS_PER_TICK = 10;

  record CpuTime(long userMillis, long systemMillis) {}

  private ProcessFigures() {}

  static void writeMemory(InfoText out) {
    Matcher resident = RESIDENT.matcher(read("status"));
    if (resident.find()) {
      out.addBytes("used_memory_rss", Long.parseLong(resident.group(1)) * 1024);
    }
    Runtime runtime = Runtime.getRuntime();
    out.addBytes("jvm_heap_used", runtime.totalMemory() - runtime.freeMemory());
    out.addBytes("jvm_heap_max", runtime.maxMemory());
    // Dashboards show used_memory as a share of this, and the heap is all that the data can get.
    out.addBytes("total_system_memory", runtime.maxMemory());
  }

  static void writeCpu(InfoText out) {
    Matcher ticks = CPU_TICKS.matcher(read("stat"));
    if (ticks.lookingAt()) {
      out.add("used_cpu_sys", seconds(ticks.group(2)));
      out.add("used_cpu_user", seconds(ticks.group(1)));
      out.add("used_cpu_sys_children", seconds(ticks.group(4)));
      out.add("used_cpu_user_children", seconds(ticks.group(3)));
    }
  }

  private static String seconds(String ticks) {
    return InfoText.decimal(Long.parseLong(ticks) * MILLIS_PER_TICK / 1000.0, 6);
  }

  static @Nullable CpuTime cpuTime() {
    Matcher ticks = CPU_TICKS.matcher(read("stat"));
    return ticks.lookingAt()
        ? new CpuTime(
            Long.parseLong(ticks.group(1)) * MILLIS_PER_TICK,
            Long.parseLong(ticks.group(2)) * MILLIS_PER_TICK)
        : null;
  }

  private static String read(String name) {
    try {
      return Files.readString(Path.of("/proc/self", name), ISO_8859_1);
    } catch (IOException e) {
      return "";
    }
  }
}
