package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.timer.Alarm;
import dev.millrace.broker.internal.timer.Alarms;
import org.slf4j.LoggerFactory;

/** Logs the start and the end of each period in which writes are refused for lack of room. */
final class OverloadLog {
  /** Each snapshot frees a little of a full disk, so room there counts only once it has lasted. */
  private static final long DISK_RECOVERY_MILLIS = 60_000;

  private final Alarms alarms;
  private final Alarm recovery =
      new Alarm() {
        @Override
        protected void fire(long dueNanos) {
          endPeriod();
        }
      };

  private long refusals;
  private boolean refusing;
  private boolean lackedDisk;

  OverloadLog(Alarms alarms) {
    this.alarms = alarms;
  }

  boolean isRefusing() {
    return refusing;
  }

  void refused(String error, boolean lacksDisk) {
    alarms.cancel(recovery);
    refusing = true;
    lackedDisk = lacksDisk;
    if (refusals++ == 0) {
      LoggerFactory.getLogger(MemoryLimit.class)
          .warn("The broker is full. Producers are refused, and consumers go on: {}", error);
    }
  }

  void recovered() {
    if (refusing && lackedDisk) {
      alarms.scheduleAfter(recovery, DISK_RECOVERY_MILLIS);
    } else if (refusing) {
      endPeriod();
    }
    refusing = false;
  }

  private void endPeriod() {
    LoggerFactory.getLogger(MemoryLimit.class)
        .info("The broker has room again, after {} refused writes", refusals);
    refusals = 0;
  }
}
