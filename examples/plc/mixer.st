(* A mixer fills, stirs for ten minutes and drains. It is an example for test generation:

     saltus testgen mixer.st --cover mcdc --cycle-time 100ms

   The second overfill check can never act, since the first has stopped the filling by then.
*)

TYPE Stage : (Idle, Filling, Stirring, Draining); END_TYPE

FUNCTION_BLOCK Mixer
VAR_INPUT start, lid_closed, bypass : BOOL; level : USINT; END_VAR
VAR_OUTPUT inlet, motor, outlet, overfilled : BOOL; END_VAR
VAR now : Stage; stirred : TON; END_VAR
    CASE now OF
        Idle: IF start AND (lid_closed OR bypass) THEN now := Filling; END_IF;
        Filling:
            IF level >= 80 THEN
                now := Stirring;
            ELSIF level > 95 THEN
                overfilled := TRUE;
            END_IF;
        Stirring: IF stirred.Q THEN now := Draining; END_IF;
    ELSE
        IF level = 0 THEN now := Idle; END_IF;
    END_CASE;

    stirred(IN := now = Stirring, PT := T#10m);
    inlet := now = Filling;
    motor := now = Stirring AND lid_closed;
    outlet := now = Draining;
END_FUNCTION_BLOCK
