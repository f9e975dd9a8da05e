package dev.millrace.spring.internal.health;

import java.util.Map;

/** What the health indicator says. It is made from what is in memory, so that it never waits. */
public record HealthReport(boolean up, Map<String, Object> details) {}
