package dev.millrace.broker.internal.config;

/** Whose RDB format is written, for data that the servers store in different ways. */
public enum RdbFormat {
  REDIS,
  VALKEY,
  /** Redis's, with job queues and expiry routes. */
  MILLRACE
}
