package io.trino.plugin.icebergmv.common.reason;

/**
 * Why a refresh is full or expensive, and what the user can do about it.
 */
public record Reason(ReasonCode code, String message, String fix) {}
