(* The delayed-trip reactor of examples/reactor, reconstructed as a PLC program with standard timers.

   An alarm is high power together with high pressure. The requirement: if power is still high WAIT after an
   alarm, the relay opens, and stays open for HOLD.

     saltus prove reactor.st every_alarm                      violated
     saltus prove reactor.st heard_alarm                      proved, for any cycle time
     saltus prove reactor.st heard_alarm --cycle-time 10ms --set WAIT=T#10m
*)

VAR_GLOBAL CONSTANT
    WAIT : TIME := T#3s;
    HOLD : TIME := T#2s;
END_VAR

TYPE Phase : (Standby, Arming, Tripped); END_TYPE

FUNCTION_BLOCK Controller
VAR_INPUT alarm, high_power : BOOL; END_VAR
VAR_OUTPUT stage : Phase; relay_open : BOOL; END_VAR
VAR delay, dwell : TON; END_VAR
    IF stage = Standby AND alarm THEN
        stage := Arming;
    END_IF;

    delay(IN := stage = Arming, PT := WAIT);
    IF delay.Q THEN
        stage := SEL(high_power, Standby, Tripped);
        delay(IN := FALSE);
    END_IF;

    dwell(IN := stage = Tripped, PT := HOLD);
    IF dwell.Q AND NOT high_power THEN
        stage := Standby;
    END_IF;

    relay_open := stage = Tripped;
END_FUNCTION_BLOCK

// Follows one alarm of its own choosing, so what holds of that alarm holds of them all.
PROGRAM Reactor
VAR_INPUT high_power, high_pressure, follow : BOOL; END_VAR
VAR_OUTPUT relay_open : BOOL; END_VAR
VAR
    control : Controller;
    watching : BOOL;
    heard : BOOL;   // the controller was on standby when the alarm came
    age : TON;
    owed : TP;      // on while the relay has to be open
END_VAR
    IF follow AND high_power AND high_pressure AND NOT watching AND NOT owed.Q THEN
        watching := TRUE;
        heard := control.stage = Standby;
    END_IF;

    control(alarm := high_power AND high_pressure, high_power := high_power, relay_open => relay_open);

    age(IN := watching, PT := WAIT);
    owed(IN := age.Q AND high_power, PT := HOLD);
    IF age.Q THEN
        watching := FALSE;
        age(IN := FALSE);
    END_IF;

    // The requirement as worded. It is false: a busy controller does not hear a second alarm.
    //#ASSERT owed.Q --> relay_open : every_alarm

    // It does hold of each alarm that finds the controller on standby.
    //#ASSERT heard AND owed.Q --> relay_open : heard_alarm
END_PROGRAM
