package dev.millrace.client;

/** A job to be added among others. */
public record NewJob<T>(T payload, JobOptions options) {}
