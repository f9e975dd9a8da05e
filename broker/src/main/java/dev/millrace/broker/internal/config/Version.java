package dev.millrace.broker.internal.config;

/** Which Millrace this is, and which Redis it answers as. */
public final class Version {
  public static final String REDIS = "8.8.0";
  public static final String MILLRACE = "0.1.0-SNAPSHOT";

  private Version() {}
}
