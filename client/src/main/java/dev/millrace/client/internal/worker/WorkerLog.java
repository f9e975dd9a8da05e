package dev.millrace.client.internal.worker;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All parts of a worker log under the name of the class that users know. */
final class WorkerLog {
  private WorkerLog() {}

  static Logger get() {
    return LoggerFactory.getLogger("dev.millrace.client.Worker");
  }
}
