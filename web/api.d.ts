// The parts of the API's replies that the page reads. /docs has them in full.
declare namespace Api {
  type Caller = { tenant: string; project: string; agent: string; roles: string[] };
  type Problem = { code?: string; detail?: string; error?: string; needs?: Need[] };
  type Health = { feed: { state: "live" | "stalled" | "stopped"; stream_url?: string } };
  type Event = {
    position: number;
    type: string;
    subject_id: string;
    project?: string;
    committed_at: string;
    facts: { receipt_id?: string } | null;
  };
  type EventPage = { events: Event[]; cursor: string };

  type Place = { lat: number; lon: number };
  type Waypoint = Place & { alt_m: number; time: string };
  type LatLng = { lat: number; lng: number };
  type Volume = {
    volume: {
      outline_polygon?: { vertices: LatLng[] };
      outline_circle?: { center: LatLng; radius: { value: number } };
      altitude_lower: { value: number };
      altitude_upper: { value: number };
    };
    time_start: { value: string };
    time_end: { value: string };
  };
  type Layer = {
    outline?: Place[];
    holes?: Place[][];
    circle?: { center: Place; radius_m: number };
    lower_m?: number;
    upper_m?: number;
  };
  type ZoneRequest = {
    identifier: string;
    name?: string;
    restriction: string;
    message?: string;
    layers: Layer[];
    periods?: unknown[];
  };
  type Zone = ZoneRequest & { id: string; blocking: boolean; authorised_projects: string[] };
  type ZonesAdded = { zones: { id: string; new: boolean }[]; affected: Witness[] };
  type Corridor = { id: string; name: string; capacity: number; layers: Layer[] };
  type World = {
    as_of: string;
    position?: number;
    routes: Route[];
    zones: Zone[];
    corridors: Corridor[];
    cursor?: string;
  };

  type Witness = Waypoint & { route_id?: string; name?: string; horizontal_m?: number; vertical_m?: number };
  type RuleResult = { rule: string; status: "pass" | "fail" | "not_evaluated"; detail?: string; witnesses?: Witness[] };
  type Maneuver = { id: string; name: string; climb_m: number; right_m: number; delay_s: number; energy_pct: number };
  type Choice = Maneuver & { memory_id: string | null };
  type Policy = { horizontal_separation_m: number; vertical_separation_m: number; maneuvers: Maneuver[] };
  type Candidate = {
    id: string;
    name: string;
    energy_pct: number;
    safe: boolean;
    failures: RuleResult[];
    put_last?: { episode_id: string; detail: string };
  };
  type Providers = { embedder: string; ranker: string; ranker_reason?: string };
  type Vehicle = { id: string; class: string; battery_pct?: number };
  type Route = {
    route_id: string;
    state: "planned" | "committed" | "active" | "completed" | "cancelled" | "expired" | "preempted";
    overdue: boolean;
    project: string;
    label?: string;
    vehicle: Vehicle;
    source_name?: string;
    filed?: Waypoint[];
    volumes?: Volume[];
    ground?: { low_m: number };
    use_memory: boolean;
    verdict: "clear" | "maneuver" | "adjusted" | "blocked";
    adjustment?: { depart_later_s: number; climb_m: number; detours: number };
    overlaps: Witness[];
    maneuver: Choice | null;
    memories: Recalled[];
    trajectory: Waypoint[];
    changes?: unknown[];
    candidates: Candidate[];
    safety: { rules: RuleResult[] };
    counterfactual: { filed_closest_approach: Witness | null; without_memory: string | null };
    earliest_clear_departure?: string;
    providers: Providers;
    receipt_id?: string;
    retry_count?: number;
  };

  type Racer = { broker: string; refused_by: string[]; route: Route };
  type Race = { use_memory: boolean; yielded: string; receipt_id: string; racers: Racer[] };
  type Scenario = { playable: boolean; title: string; summary: string; last_race: Race | null };
  type Broker = { id: string; state: "healthy" | "failed" };
  type Regions = { simulated: boolean; regions: Broker[] };

  type Need = { option: string; cause: string; choices?: string[] };
  type MissionFile = {
    kind: "mission";
    format: string;
    name?: string;
    notes: string[];
    request: { vehicle: Vehicle; region: string; label?: string };
  };
  type ZonesFile = { kind: "zones"; format: string; notes: string[]; request: { zones: ZoneRequest[] } };

  type EpisodeRead = { episode_id: string; similarity: number; causal_weight: number };
  type Receipt = {
    id: string;
    route_id: string;
    project: string;
    agent: string;
    issued_at: string;
    retry_count: number;
    episode_reads: EpisodeRead[];
    decision: {
      policy_version: number;
      maneuver: Choice | null;
      considered: { id: string; failed: string[] }[];
      providers: Providers;
    };
    proof: { rules: RuleResult[]; terms: { vehicle: Vehicle }; neighbours: string[] };
    grant: { not_before: string; not_after: string; holds: number; corridor_slots: unknown[] };
  };
  type SignedReceipt = {
    receipt: Receipt;
    content_hash: string;
    token: string;
    confirmed: boolean;
    archived: boolean;
    position: number | null;
    committed_at?: string;
    archive_sha256?: string;
  };
  type Sample = { time: string; margin: number; horizontal_m?: number; vertical_m?: number };
  type Profile = { horizontal_minimum_m: number; vertical_minimum_m: number; samples: Sample[] };
  type KeySet = { keys: { kid: string; x: string; purpose: string }[] };

  type Encounter = { merge_angle_deg: number; closing_speed_mps: number; crosswind_kn: number; battery_pct: number };
  type Recalled = { id: string; similarity: number; title: string; maneuver_id: string; encounter: Encounter };
  type Verdict = { outcome: string; reason: string; reviewer: string; state: string };
  type Episode = {
    id: string;
    title: string;
    region: string;
    vehicle_class: string;
    maneuver_id: string;
    encounter: Encounter;
    notes?: string;
    filed_by: { project: string; agent: string };
    standing: "unverified" | "verified-safe" | "rejected" | "disputed";
    verdicts: Verdict[];
  };

  type Source = { source: string; source_id: string; extra?: Record<string, unknown> | null };
  type Hit = Source & {
    chunk_id: string;
    snippet: string;
    sha256: string;
    score: number;
    stale: boolean;
    match_features: Record<string, { contribution: number }>;
  };
  type Support = Source & { chunk_id?: string; excerpt?: string; state: "current" | "stale" | "unchecked" };
  type Claim = {
    id: number;
    kind: string;
    text: string;
    subject: string | null;
    predicate: string | null;
    value: unknown;
    polarity: number;
    actor: string;
    state: string;
    support: Support[];
    conflict_ids: number[];
    created_at: string;
  };
  type ClaimEvent = { type: string; claim_id: number; actor: string; at: string; reason?: string; text?: string };
  type Conflict = {
    id: number;
    claim_key: string;
    state: "open" | "resolved" | "dismissed";
    revision: number;
    detected_at: string;
    resolved_by: string | null;
    resolution_reason: string | null;
    member_count: number;
    members: Claim[];
  };
  type Recall = {
    data: {
      hits?: Hit[];
      chunk?: (Source & { text: string }) | null;
      claim?: Claim | null;
      conflicts?: Conflict[];
      events?: ClaimEvent[];
      cursor?: string;
    };
    conflicts: Conflict[];
    warnings: { message: string }[];
    diagnostics: { embedding_model?: string; retrieval?: { conflict_matches: { best_fused_hit_rank: number }[] } };
  };

  type Schema = {
    $ref?: string;
    type?: string | string[];
    format?: string;
    description?: string;
    enum?: string[];
    items?: Schema;
    properties?: Record<string, Schema>;
    required?: string[];
  };
  type Body = { content?: Record<string, { schema?: Schema }> };
  type Operation = {
    operationId: string;
    summary: string;
    description?: string;
    tags: string[];
    security?: unknown[];
    parameters?: { name: string; in: string; description?: string; required?: boolean }[];
    requestBody?: Body;
    responses: Record<string, Body>;
  };
  type OpenApi = {
    info: { title: string; description: string };
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Record<string, Schema> };
  };
}

// Newer than TypeScript's own library, and missing from older browsers.
interface JSON {
  rawJSON?(text: string): unknown;
}
