(* The standard timers.

   A STOPWATCH is a TIME that grows by the cycle time before every scan, whether or not its block is called.
   It stops at the greatest TIME, and ET stops at PT, so nothing here wraps.
   A timer that has run out stays so, even if PT is raised. A negative PT counts as zero. *)

FUNCTION_BLOCK TON
VAR_INPUT IN : BOOL; PT : TIME; END_VAR
VAR_OUTPUT Q : BOOL; ET : TIME; END_VAR
VAR running : BOOL; elapsed : STOPWATCH; END_VAR
    IF NOT running THEN
        elapsed := T#0s;
    END_IF;
    IF NOT IN THEN
        Q := FALSE;
        ET := T#0s;
    ELSIF NOT Q THEN
        Q := elapsed >= PT;
        ET := MIN(elapsed, MAX(PT, T#0s));
    END_IF;
    running := IN AND NOT Q;
END_FUNCTION_BLOCK

FUNCTION_BLOCK TOF
VAR_INPUT IN : BOOL; PT : TIME; END_VAR
VAR_OUTPUT Q : BOOL; ET : TIME; END_VAR
VAR running : BOOL; elapsed : STOPWATCH; END_VAR
    IF NOT running THEN
        elapsed := T#0s;
    END_IF;
    IF IN THEN
        Q := TRUE;
        ET := T#0s;
    ELSIF Q THEN
        Q := elapsed < PT;
        ET := MIN(elapsed, MAX(PT, T#0s));
    END_IF;
    running := Q AND NOT IN;
END_FUNCTION_BLOCK

FUNCTION_BLOCK TP
VAR_INPUT IN : BOOL; PT : TIME; END_VAR
VAR_OUTPUT Q : BOOL; ET : TIME; END_VAR
VAR was_on : BOOL; elapsed : STOPWATCH; END_VAR
    IF NOT Q THEN
        elapsed := T#0s;
    END_IF;
    IF Q OR (IN AND NOT was_on) THEN
        Q := elapsed < PT;
        ET := MIN(elapsed, MAX(PT, T#0s));
    END_IF;
    IF NOT Q AND NOT IN THEN
        ET := T#0s;
    END_IF;
    was_on := IN;
END_FUNCTION_BLOCK

// Siemens' names.
TYPE
    TON_TIME : TON;
    TOF_TIME : TOF;
    TP_TIME : TP;
END_TYPE
