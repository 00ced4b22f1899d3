`default_nettype none

// Makes {{ description.clock_mhz }} MHz from {{ description.oscillator_mhz }} MHz. In simulation the clock passes through.
module {{ name }}_pll (
    input  wire oscillator,
    output wire clk,
    output wire is_locked
);

`ifdef SYNTHESIS
{%- match board.get_pll() %}
{%- when Pll::Ecp5 { clki_div, clkfb_div, clkop_div } %}
    (* FREQUENCY_PIN_CLKI = "{{ description.oscillator_mhz }}", FREQUENCY_PIN_CLKOP = "{{ description.clock_mhz }}" *)
    (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
    EHXPLLL #(
        .CLKI_DIV({{ clki_div }}), .CLKFB_DIV({{ clkfb_div }}), .CLKOP_DIV({{ clkop_div }}), .CLKOP_CPHASE({{ clkop_div - 1 }}),
        .CLKOP_ENABLE("ENABLED"), .FEEDBK_PATH("CLKOP")
    ) pll (
        .CLKI(oscillator), .CLKOP(clk), .CLKFB(clk), .LOCK(is_locked),
        .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0),
        .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1)
    );
{%- when Pll::Ice40 { divr, divf, divq, filter_range } %}
    SB_PLL40_{% if is_pll_pad %}PAD{% else %}CORE{% endif %} #(
        .FEEDBACK_PATH("SIMPLE"), .DIVR(4'd{{ divr }}), .DIVF(7'd{{ divf }}), .DIVQ(3'd{{ divq }}), .FILTER_RANGE(3'd{{ filter_range }})
    ) pll (
        .{% if is_pll_pad %}PACKAGEPIN{% else %}REFERENCECLK{% endif %}(oscillator), .PLLOUTGLOBAL(clk), .LOCK(is_locked), .RESETB(1'b1), .BYPASS(1'b0)
    );
{%- endmatch %}
`else
    assign clk       = oscillator;
    assign is_locked = 1'b1;
`endif

endmodule

`default_nettype wire
